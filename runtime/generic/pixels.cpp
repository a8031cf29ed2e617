// As many pixels as one lane has elements fill one vector for each channel on both sides, so every
// kind of Pixels is a constant permutation of up to four vectors.

#include "runtime/generic/movers.h"
#include "runtime/generic/simd.h"

#include <utility>

namespace reaxis::runtime::generic {
namespace {

template <typename T, int Channels, Pixels Change>
struct PixelShuffle {
  static constexpr int width = sizeof(T);
  static constexpr int count = lane_bytes / width;
  static constexpr bool planar_src = Change == Pixels::interleave;
  static constexpr bool planar_dst = Change == Pixels::deinterleave;
  static constexpr int src_pixel_bytes =
      planar_src ? width : (Change == Pixels::reverse_run ? -Channels : Channels) * width;
  static constexpr int dst_pixel_bytes = planar_dst ? width : Channels * width;

  /// Which element of the vectors loaded goes to `position` in the vectors stored.
  static constexpr int origin(int position) {
    const int pixel = planar_dst ? position % count : position / Channels;
    const int channel = planar_dst ? position / count : position % Channels;
    if (planar_src)
      return channel * count + pixel;
    return (Change == Pixels::reverse_run ? count - 1 - pixel : pixel) * Channels +
           (Change == Pixels::reverse_channels ? Channels - 1 - channel : channel);
  }

  /// The vector that is stored as number `Out`: a blend of what each pair of `in` gives to it.
  template <int Out, int... I>
  REAXIS_INLINE static Vector<T> shuffled(const Vector<T> (&in)[Channels],
                                          std::integer_sequence<int, I...>) {
    constexpr auto from_pair = [](int pair, int i) {
      const int from = origin(Out * count + i);
      return from / (2 * count) == pair ? from % (2 * count) : -1;
    };
    return __builtin_shufflevector(
        __builtin_shufflevector(in[0], in[1 % Channels], from_pair(0, I)...),
        __builtin_shufflevector(in[2 % Channels], in[3 % Channels], from_pair(1, I)...),
        (from_pair(0, I) < 0 ? count + I : I)...);
  }

  template <int... C>
  REAXIS_INLINE static void move_vectors(const std::byte *src, std::byte *dst, int64_t plane_bytes,
                                         std::integer_sequence<int, C...>) {
    if (Change == Pixels::reverse_run)
      src += (count - 1) * src_pixel_bytes;
    const Vector<T> in[] = {load<Vector<T>>(src + C * (planar_src ? plane_bytes : lane_bytes))...};
    (store(dst + C * (planar_dst ? plane_bytes : lane_bytes),
           shuffled<C>(in, std::make_integer_sequence<int, count>())),
     ...);
  }

  REAXIS_INLINE static void move_pixel(const std::byte *src, std::byte *dst, int64_t plane_bytes) {
    for (int channel = 0; channel < Channels; ++channel) {
      const int from = Change == Pixels::reverse_channels ? Channels - 1 - channel : channel;
      store(dst + channel * (planar_dst ? plane_bytes : width),
            load<T>(src + from * (planar_src ? plane_bytes : width)));
    }
  }

  template <int Lanes>
  REAXIS_INLINE static void move(const Block &block) {
    const int64_t length = block.run_length;
    const int64_t plane_bytes = block.plane_stride_bytes;
    const auto in_steps_of = [&](int64_t step, auto move_step) REAXIS_INLINE {
      for_each_cell(block, [&](const std::byte *src, std::byte *dst) REAXIS_INLINE {
        cover(length, step, [&](int64_t pixel) REAXIS_INLINE {
          move_step(src + pixel * src_pixel_bytes, dst + pixel * dst_pixel_bytes);
        });
      });
    };
    if (length < count)
      in_steps_of(1,
                  [&](auto *src, auto *dst) REAXIS_INLINE { move_pixel(src, dst, plane_bytes); });
    else
      in_steps_of(count, [&](auto *src, auto *dst) REAXIS_INLINE {
        move_vectors(src, dst, plane_bytes, std::make_integer_sequence<int, Channels>());
      });
  }
};

template <Pixels Change, int... Channels>
Mover among(int64_t channels, int64_t element_bytes) {
  return with_unsigned(element_bytes, [&]<typename T>(T) {
    Mover mover = nullptr;
    ((mover = channels == Channels ? best_mover<PixelShuffle<T, Channels, Change>>() : mover), ...);
    return mover;
  });
}

} // namespace

Mover pixel_mover(Pixels change, int64_t channels, int64_t element_bytes) {
  if (element_bytes >= lane_bytes)
    return nullptr;
  switch (change) {
  case Pixels::interleave:
    return among<Pixels::interleave, 2, 3, 4>(channels, element_bytes);
  case Pixels::deinterleave:
    return among<Pixels::deinterleave, 2, 3, 4>(channels, element_bytes);
  case Pixels::reverse_channels:
    return among<Pixels::reverse_channels, 2, 3, 4>(channels, element_bytes);
  case Pixels::reverse_run: // Two or four channels are one wider element in a canonical Problem.
    return among<Pixels::reverse_run, 1, 3>(channels, element_bytes);
  }
  return nullptr;
}

} // namespace reaxis::runtime::generic

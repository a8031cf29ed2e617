// A square of n by n elements, where n fill a lane, is transposed by log2(n) rounds that each
// interleave vector i with vector i + n/2. Wider vectors hold one square in each lane.

#include "runtime/core/kernel/target.h"
#include "runtime/generic/movers.h"
#include "runtime/generic/simd.h"

#include <algorithm>
#include <utility>

namespace reaxis::runtime::generic {
namespace {

template <typename T>
struct Transpose {
  static constexpr int side = lane_bytes / sizeof(T);

  /// Interleaves the low halves of each lane into `low`, and the high halves into `high`.
  template <typename V, int... I>
  REAXIS_INLINE static void interleave(const V &a, const V &b, V &low, V &high,
                                       std::integer_sequence<int, I...>) {
    constexpr auto pick = [](int i) {
      return i / side * side + i % side / 2 + i % 2 * sizeof...(I);
    };
    low = __builtin_shufflevector(a, b, pick(I)...);
    high = __builtin_shufflevector(a, b, (pick(I) + side / 2)...);
  }

  /// One lane from each of `Lanes` columns that are `side` apart.
  template <int Lanes, typename V, int... I>
  REAXIS_INLINE static void gather(V &vector, const std::byte *src, const int64_t *offsets,
                                   std::integer_sequence<int, I...>) {
    vector = __builtin_shufflevector(load<Vector<T>>(src + offsets[0]),
                                     load<Vector<T>>(src + offsets[(Lanes - 1) * side]), I...);
  }

  /// `side` rows of `Lanes * side` columns.
  template <int Lanes>
  REAXIS_INLINE static void tile(const Block &block, int64_t row, int64_t column) {
    constexpr auto elements = std::make_integer_sequence<int, Lanes * side>();
    Vector<T, Lanes * lane_bytes> vectors[side], mixed[side];
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      gather<Lanes>(vectors[i], block.src + row * sizeof(T), block.column_src_offsets + column + i,
                    elements);
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
      for (int i = 0; i < side / 2; ++i)
        interleave(vectors[i], vectors[i + side / 2], mixed[2 * i], mixed[2 * i + 1], elements);
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i)
        vectors[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i)
      store(block.dst + block.row_dst_offsets[row + i] + column * sizeof(T), vectors[i]);
  }

  /// A strip is one destination cache line wide. It keeps few source lines in use at a time, which
  /// matters when their pitch is a power of two and they compete for one cache set.
  template <int Lanes>
  REAXIS_INLINE static void in_strips(const Block &block) {
    const int64_t width = std::min<int64_t>(core::cache_line_bytes / sizeof(T), block.columns);
    cover(block.columns, width, [&](int64_t strip) REAXIS_INLINE {
      cover(block.rows, side, [&](int64_t row) REAXIS_INLINE {
        cover(width, Lanes * side,
              [&](int64_t column) REAXIS_INLINE { tile<Lanes>(block, row, strip + column); });
      });
    });
  }

  template <int Lanes>
  REAXIS_INLINE static void move(const Block &shared) {
    const Block block = shared;
    if (block.rows >= side && block.columns >= Lanes * side)
      in_strips<Lanes>(block);
    else if constexpr (Lanes > 1)
      move<1>(block);
    else
      for_each_cell(block, [](const std::byte *src, std::byte *dst)
                               REAXIS_INLINE { store(dst, load<T>(src)); });
  }
};

} // namespace

Mover transpose_mover(int64_t element_bytes) {
  return with_unsigned(element_bytes, []<typename T>(T) { return best_mover<Transpose<T>>(); });
}

} // namespace reaxis::runtime::generic

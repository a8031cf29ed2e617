#include "runtime/generic/movers.h"
#include "runtime/generic/simd.h"

namespace reaxis::runtime::generic {
namespace {

struct Copy {
  /// From here on the C library's copy repays its call.
  static constexpr int64_t long_run_bytes = 1024;

  /// Cells of `bytes` bytes, which is at least `Piece`.
  template <int Piece>
  REAXIS_INLINE static void in_pieces(const Block &block, int64_t bytes) {
    if (bytes == Piece)
      return for_each_cell(block, [](const std::byte *src, std::byte *dst)
                                      REAXIS_INLINE { std::memcpy(dst, src, Piece); });
    for_each_cell(block, [bytes](const std::byte *src, std::byte *dst) REAXIS_INLINE {
      cover(bytes, Piece,
            [&](int64_t at) REAXIS_INLINE { std::memcpy(dst + at, src + at, Piece); });
    });
  }

  template <int Piece>
  REAXIS_INLINE static void in_largest_pieces(const Block &block, int64_t bytes) {
    if (bytes >= Piece)
      in_pieces<Piece>(block, bytes);
    else if constexpr (Piece > 1)
      in_largest_pieces<Piece / 2>(block, bytes);
  }

  template <int Lanes>
  REAXIS_INLINE static void move(const Block &block) {
    const int64_t bytes = block.run_length * block.run_dst_stride_bytes;
    if (bytes < long_run_bytes)
      return in_largest_pieces<2 * Lanes * lane_bytes>(block, bytes);
    for_each_cell(block,
                  [bytes](const std::byte *src, std::byte *dst) { std::memcpy(dst, src, bytes); });
  }
};

} // namespace

Mover copy_mover() { return best_mover<Copy>(); }

} // namespace reaxis::runtime::generic

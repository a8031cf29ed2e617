// The unit of work of the generic kernel: a cache-sized grid of cells.
//
// A cell is one element, or a run of them that is cheap to move in one go. The cells of a row are
// evenly spaced in the destination and those of a column in the source. The other offsets come from
// tables, so a row or a column may span any number of short or flipped axes.

#pragma once

#include <cstddef>
#include <cstdint>

namespace reaxis::runtime::generic {

struct Block {
  const std::byte *src = nullptr;
  std::byte *dst = nullptr;

  int64_t rows = 1;
  int64_t row_src_stride_bytes = 0;
  const int64_t *row_dst_offsets = nullptr;

  int64_t columns = 1;
  int64_t column_dst_stride_bytes = 0;
  const int64_t *column_src_offsets = nullptr;

  int64_t run_length = 1;
  int64_t run_src_stride_bytes = 0;
  int64_t run_dst_stride_bytes = 0;
  /// In a run of pixels, the distance between channels on the side that stores them apart.
  int64_t plane_stride_bytes = 0;
};

/// Moves every cell of a block.
using Mover = void (*)(const Block &);

/// Calls `move(src, dst)` for each cell. The copy of the block cannot alias what `move` writes.
template <typename Move>
[[gnu::always_inline]] inline void for_each_cell(const Block block, Move move) {
  for (int64_t row = 0; row < block.rows; ++row) {
    const std::byte *src = block.src + row * block.row_src_stride_bytes;
    std::byte *dst = block.dst + block.row_dst_offsets[row];
    for (int64_t column = 0; column < block.columns; ++column)
      move(src + block.column_src_offsets[column], dst + column * block.column_dst_stride_bytes);
  }
}

} // namespace reaxis::runtime::generic

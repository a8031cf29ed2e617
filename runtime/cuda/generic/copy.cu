// The precompiled kernels for a Problem with no arithmetic.

#include "runtime/cuda/generic/device.h"

namespace reaxis::cuda::generic {
namespace {

struct Addresses {
  uint64_t src, dst;
};

/// The point with that number among the axes from `first_axis` on.
REAXIS_INLINE Addresses locate(const Copy &copy, uint64_t number, int first_axis) {
  Addresses point{copy.src, copy.dst};
#pragma nounroll
  for (int64_t index = first_axis; index < copy.axis_count; ++index) {
    const Axis &axis = copy.axes[index];
    const uint64_t step = take_digit(number, axis.extent);
    point.src += step * axis.src_stride_bytes;
    point.dst += step * axis.dst_stride_bytes;
  }
  return point;
}

template <typename Element>
REAXIS_INLINE void copy_rows(const Copy &copy) {
  const uint64_t first = block_index(copy.first_block) * row_share * block_threads + thread_index();
  Element elements[row_share];
  uint64_t places[row_share];
#pragma unroll
  for (uint64_t turn = 0; turn < row_share; ++turn) {
    if (const uint64_t number = first + turn * block_threads; number < copy.element_count) {
      const Addresses point = locate(copy, number, 0);
      elements[turn] = at<Element>(point.src);
      places[turn] = point.dst;
    }
  }
#pragma unroll
  for (uint64_t turn = 0; turn < row_share; ++turn)
    if (first + turn * block_threads < copy.element_count)
      at<Element>(places[turn]) = elements[turn];
}

template <typename Element>
REAXIS_INLINE void copy_tiles(const Copy &copy) {
  __attribute__((shared)) Element tile[tile_side][tile_side + 1];
  const Axis &written = copy.axes[0], &read = copy.axes[1];
  uint64_t number = block_index(copy.first_block);
  const uint64_t x = take_digit(number, (written.extent + tile_side - 1) / tile_side) * tile_side;
  const uint64_t y = take_digit(number, (read.extent + tile_side - 1) / tile_side) * tile_side;
  const Addresses origin = locate(copy, number, 2);
  const int lane = thread_index() % tile_side, warp = thread_index() / tile_side;
  constexpr int warps = block_threads / tile_side;
#pragma unroll
  for (int turn = 0; turn < tile_side / warps; ++turn)
    if (const int row = warp + turn * warps; x + row < written.extent && y + lane < read.extent)
      tile[row][lane] = at<Element>(origin.src + (x + row) * written.src_stride_bytes +
                                    (y + lane) * read.src_stride_bytes);
  __syncthreads();
#pragma unroll
  for (int turn = 0; turn < tile_side / warps; ++turn)
    if (const int row = warp + turn * warps; x + lane < written.extent && y + row < read.extent)
      at<Element>(origin.dst + (x + lane) * written.dst_stride_bytes +
                  (y + row) * read.dst_stride_bytes) = tile[lane][row];
}

using Bytes16 = uint32_t __attribute__((vector_size(16)));

} // namespace

#define REAXIS_KERNELS(bytes, Element)                                                             \
  REAXIS_KERNEL rows_##bytes(const Copy copy) { copy_rows<Element>(copy); }                        \
  REAXIS_KERNEL tiles_##bytes(const Copy copy) { copy_tiles<Element>(copy); }

REAXIS_KERNELS(1, uint8_t)
REAXIS_KERNELS(2, uint16_t)
REAXIS_KERNELS(4, uint32_t)
REAXIS_KERNELS(8, uint64_t)
REAXIS_KERNELS(16, Bytes16)

} // namespace reaxis::cuda::generic

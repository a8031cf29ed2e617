// What the precompiled kernels take. The host and the device both compile this.

#pragma once

#include <cstdint>

namespace reaxis::cuda::generic {

inline constexpr int block_threads = 256;
/// Of a tile, and the elements that a thread moves along a row.
inline constexpr int tile_side = 32, row_share = 4;
/// More loops of two steps would have more points than 64 bits count.
inline constexpr int max_axes = 64;

struct Axis {
  uint64_t extent;
  int64_t src_stride_bytes, dst_stride_bytes;
};

/// For `rows_N` and `tiles_N`, which move elements of N bytes that are aligned to their size. A
/// tile goes along the first two axes.
struct Copy {
  uint64_t first_block;
  uint64_t src, dst; ///< The first point.
  uint64_t element_count;
  int64_t axis_count;
  Axis axes[max_axes]; ///< Innermost first.
};

/// A core::Primitive.
struct Instruction {
  uint8_t kind;
  uint8_t from_kind, from_bytes, to_kind, to_bytes;
  uint8_t flags;
  int16_t value; ///< The number of its factor or its operand.

  static constexpr uint8_t has_factor = 1, has_operand = 2, on_old = 4;
};

/// A list within the words of a Computation.
struct List {
  int32_t start, count;
};

/// For `compute`, in which a thread makes one element. The *tensors* are the source, the
/// destination and the operands.
struct Computation {
  uint64_t first_block;
  uint64_t element_count, term_count;
  int32_t tensor_count, part_count, half_count;
  int32_t src_part_bytes, dst_part_bytes;
  bool sums_singles, accumulates;
  List origins; ///< The first point of each tensor.
  List halves;  ///< The stride of each.
  List axes;    ///< Innermost first, each an extent and the stride of each tensor.
  List summed;  ///< The same, with only the source's.
  List factors;
  List instructions, term_instructions, total_instructions;
};

/// Every launch copies its parameters whole, so the common case has a kernel with few.
inline constexpr int few_words = 128, many_words = 4000;

template <int word_count>
struct ComputationWith : Computation {
  int64_t words[word_count];
};

} // namespace reaxis::cuda::generic

// A Problem is the canonical loop nest that a kernel runs, and the key under which it is cached.

#pragma once

#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/support/size.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reaxis::core {

struct Loop {
  Size extent;
  Size src_stride_bytes;
  Size dst_stride_bytes;
  std::vector<Size> operand_strides_bytes; ///< For each operand of the Epilogue.

  /// Whether each step writes what the first does.
  bool repeats() const {
    return src_stride_bytes == 0 &&
           std::ranges::all_of(operand_strides_bytes, [](Size stride) { return stride == 0; });
  }
  bool operator==(const Loop &) const = default;
};

/// Moves one element for each point of the nest.
///
/// A Problem holds no offsets: a kernel receives the lowest address that the nest touches on each
/// side, so a loop with a negative stride starts at its far end.
///
/// Text, outermost loop first, each as `extent:source stride:destination stride`:
///
///     bytes4 [3:4:16, 4:12:4]
///     u8 [3:-1:16*?0, 4*?0:3:4] cast(f32) scale accumulate
///
/// An operation with `$` takes an operand, whose stride follows the two others:
///
///     f32 [3:400:400:4, 100:4:4:0] offset$
///     f32 [100:4:4] sum[3:400:0] cast(f32)
///     f32 [50:8:1] halves[2:4:0] cast(u4)
///
/// A symbol in a stride, but in no extent, may be negative. "Lowest" takes it to be positive.
struct Problem {
  std::vector<Loop> loops;          ///< Outermost first.
  int64_t src_element_bytes = 1;    ///< Once canonical 1, 2, 4, 8 or 16.
  std::optional<Epilogue> epilogue; ///< Absent for a plain copy.
  /// Each element that is read is the sum over these loops, in their order and in the compute type,
  /// cast back to the source's. They do not move in the destination or in an operand.
  std::vector<Loop> summed;
  /// A loop of two steps whose 4-bit results make up one byte, the first in its low bits.
  std::optional<Loop> halves;

  int64_t dst_element_bytes() const {
    return epilogue ? epilogue->result().bytes : src_element_bytes;
  }
  int64_t widest_element_bytes() const { return std::max(src_element_bytes, dst_element_bytes()); }
  bool accumulates() const { return epilogue && epilogue->accumulate; }
  size_t operand_count() const { return epilogue ? epilogue->operand_types().size() : 0; }
  /// Whether a point takes nothing but its one element of the source.
  bool is_pointwise() const { return summed.empty() && !halves && operand_count() == 0; }
  /// Those of the nest, and then those within one point.
  std::vector<Loop> all_loops() const;
  /// One more than the highest symbol in use.
  int symbol_count() const;
  /// The number of points in the nest.
  Size element_count() const;
  bool operator==(const Problem &) const = default;
};

/// Orders `loops` by falling destination stride, makes those strides positive, drops unit loops and
/// merges neighbours.
std::vector<Loop> simplify(std::vector<Loop> loops);

/// The same movement with unit loops dropped, destination strides positive, loops ordered by
/// falling destination stride, and neighbours merged. A plain copy takes the widest element, up to
/// 16 bytes, that divides the run which is contiguous on both sides; the rest of that run is the
/// last loop.
Problem canonicalise(Problem problem);

/// Reads a nest as written, without making it canonical.
Problem parse_problem(std::string_view text);
std::string to_string(const Problem &problem);

} // namespace reaxis::core

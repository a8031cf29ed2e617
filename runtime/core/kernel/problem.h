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
struct Problem {
  std::vector<Loop> loops;          ///< Outermost first.
  int64_t src_element_bytes = 1;    ///< Once canonical 1, 2, 4, 8 or 16.
  std::optional<Epilogue> epilogue; ///< Absent for a plain copy.

  int64_t dst_element_bytes() const {
    return epilogue ? epilogue->result().bytes : src_element_bytes;
  }
  int64_t widest_element_bytes() const { return std::max(src_element_bytes, dst_element_bytes()); }
  bool accumulates() const { return epilogue && epilogue->accumulate; }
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

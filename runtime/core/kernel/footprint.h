// The shape in memory of a box cut from a Problem's nest.

#pragma once

#include "runtime/core/kernel/problem.h"

namespace reaxis::core {

/// How many steps a box takes along each loop of a Problem.
using Box = std::vector<int64_t>;

enum class Side { src, dst };

inline Size stride_bytes(const Loop &loop, Side side) {
  return side == Side::src ? loop.src_stride_bytes : loop.dst_stride_bytes;
}

inline int64_t element_bytes(const Problem &problem, Side side) {
  return side == Side::src ? problem.src_element_bytes : problem.dst_element_bytes();
}

/// On either side a box is a contiguous run, repeated in rows. Both lists hold indices of loops by
/// rising stride, and leave out those along which the box takes one step.
struct Footprint {
  std::vector<size_t> run_loops; ///< The box spans the whole of all but the last.
  std::vector<size_t> row_loops;
  int64_t run_bytes = 0;
  int64_t row_count = 1;
  bool operator==(const Footprint &) const = default;
};

Footprint footprint(const Problem &problem, const Box &box, Side side);

/// A kernel may read, and ignore, up to this many bytes between two elements of its source. They
/// lie in the pages of those two, so the read cannot fault.
inline constexpr int64_t max_gap_bytes = 63;

/// The same as whole vectors can cover it: a run goes on across such gaps. In the destination that
/// takes masked stores.
Footprint bridged_footprint(const Problem &problem, const Box &box, Side side);

/// How many rows of `box` compete for one set of a cache whose ways hold `way_bytes` each, because
/// their distance is at or near a multiple of a large power of two.
double rows_per_set(const Problem &problem, const Box &box, Side side, int64_t way_bytes);

/// Every loop's index, by rising magnitude of its stride on `side`.
std::vector<size_t> loops_by_stride(const Problem &problem, Side side);

/// From the lowest byte that the whole nest touches on `side` to just past the highest.
int64_t span_bytes(const Problem &problem, Side side, std::span<const int64_t> extents);

/// The number of elements in `box`, which saturates instead of overflowing.
int64_t volume(const Box &box);

} // namespace reaxis::core

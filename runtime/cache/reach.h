// Which calls a schedule can serve with its tiles.

#pragma once

#include "runtime/core/kernel/schedule.h"

namespace reaxis::runtime {

/// Where a `?` extent is shorter than the tile, compiled code goes element by element, and the
/// generic kernel is several times as fast.
class Reach {
public:
  Reach(const core::Problem &problem, const core::Schedule &schedule);

  /// Whether the schedule is worth running for these extents, which must be valid.
  bool covers(const int64_t *extents) const;

private:
  struct Need {
    core::Size extent;
    int64_t tile;
    /// It holds for the calls that write this much.
    int64_t least_bytes, most_bytes;
  };

  core::Size element_count_;
  int64_t element_bytes_;
  std::vector<Need> needs_;
};

} // namespace reaxis::runtime

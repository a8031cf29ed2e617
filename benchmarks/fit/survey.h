// Times every Style on one case.

#pragma once

#include "benchmarks/fit/cases.h"
#include "runtime/core/kernel/schedule.h"
#include "tools/measure/buffers.h"

namespace reaxis::fit {

enum Condition { aligned, misaligned, cold, condition_count };

struct Survey {
  double traffic_bytes = 0;
  /// For each of `all_styles()`. Absent where it does not suit the Problem.
  std::vector<std::optional<core::Schedule>> schedules;
  /// In each Condition, each Style's speed as a part of the fastest one's, handicapped as in a
  /// race. It is 0 where the Style would turn the call away.
  std::array<std::vector<double>, condition_count> speeds;
};

/// The destination of `buffers` must be misaligned.
Survey survey(const Case &item, const core::Target &target, measure::Buffers &buffers);

} // namespace reaxis::fit

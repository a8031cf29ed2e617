#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/kernel/trial_data.h"

#include <functional>

namespace reaxis::compiler {

struct Backend;

/// Where a search stands. Times are for one call of the kernel.
struct TuningProgress {
  int candidates_tried = 0;
  double elapsed_seconds = 0;
  double default_seconds = 0; ///< With the planner's own schedule.
  double best_seconds = 0;
};

/// Times schedules for `spec` on this machine for about `budget_seconds`, checking the output of
/// each, and returns the fastest kernel. `on_progress` may be empty.
core::Kernel tune(const core::KernelSpec &spec, double budget_seconds,
                  const std::function<void(const TuningProgress &)> &on_progress,
                  const core::TrialCall &call = {});

/// The same among `backends`, passing over each that objects.
core::Kernel tune(const core::KernelSpec &spec, double budget_seconds,
                  const std::function<void(const TuningProgress &)> &on_progress,
                  const std::vector<const Backend *> &backends, const core::TrialCall &call);

} // namespace reaxis::compiler

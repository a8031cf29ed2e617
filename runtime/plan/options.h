#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/kernel/trial_data.h"

#include <functional>
#include <reaxis/reaxis.h>

namespace reaxis::runtime {

enum class Mode { block = REAXIS_MODE_BLOCK, background, cache_only };

/// How a plan gets and runs its kernels, for all its life.
struct Policy {
  core::BackendId backend = core::BackendId::automatic;
  Mode mode = Mode::block;
  int threads = 0; ///< 0 for the process's setting.
  bool accumulate = false;
  bool scaled = false;
  bool in_place = false;
  bool use_tuning = true;
  bool one_buffer = false;
  std::optional<int> gpu_index; ///< Absent for the CPU.
};

/// Where the schedules of a new plan come from, if not from the planner or a tuning record.
struct Scheduling {
  std::string text;
  double tuning_seconds = 0;
  std::function<void(const reaxis_progress &)> on_progress;
  /// Its extents are at first the Request's own, and for a Routine all of its symbols.
  core::TrialCall trial;
};

} // namespace reaxis::runtime

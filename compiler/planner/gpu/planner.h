// Chooses a GPU's Schedule by counting sectors and bank conflicts. It times nothing.

#pragma once

#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/kernel/target.h"

namespace reaxis::compiler::gpu {

using core::gpu::Schedule;

struct Planning {
  Schedule schedule;
  std::vector<std::string> reasons;
};

Planning plan(const core::Problem &problem, const core::Alignment &alignment);

/// Schedules that are worth timing, of which the first is that of `plan`.
std::vector<Schedule> list_rivals(const core::Problem &problem, const core::Alignment &alignment);

} // namespace reaxis::compiler::gpu

// A kernel's way through the compiler if its Target is a GPU.

#pragma once

#include "compiler/backends/step_timer.h"
#include "compiler/driver/explain.h"

namespace reaxis::compiler {

PlannedSchedule plan_for_gpu(const core::KernelSpec &spec);

/// A spec, and the identifier after which its entries are named.
using NamedSpec = std::pair<std::string, core::KernelSpec>;

/// One module for all of `specs`, each of which brings a schedule, as it stands at `listing`.
std::string print_for_gpu(std::span<const NamedSpec> specs, StepTimer &timer,
                          std::string_view listing = "ptx");

core::Kernel compile_for_gpu(core::KernelSpec spec, StepTimer &timer,
                             std::string_view listing = "ptx");

/// The planner's kernel, whose `alternatives` are schedules that are worth timing against it. Only
/// the host can do that, since the compiler never opens the driver.
core::Kernel compile_with_rivals(const core::KernelSpec &spec);

} // namespace reaxis::compiler

// The table of back ends, and a kernel's way through one.

#pragma once

#include "compiler/backends/backend.h"

namespace reaxis::compiler {

/// The first is the default.
const std::vector<const Backend *> &backends();
/// The default one for `automatic`.
const Backend &backend_of(core::BackendId id);

/// Optimised for the Target, and ready to emit.
OwnedModule lower(const Backend &backend, const core::Problem &problem, Schedules schedules,
                  const core::Target &target, StepTimer &timer);
core::Kernel compile(const Backend &backend, const core::Problem &problem, Schedules schedules,
                     const core::Target &target, StepTimer &timer);

/// The planner's schedules, or the one that `spec` brings. Throws the back end's objection, if it
/// has one.
Planning choose_schedules(const Backend &backend, const core::KernelSpec &spec);
core::Kernel compile(const Backend &backend, const core::KernelSpec &spec, StepTimer &timer);

} // namespace reaxis::compiler

// The table of back ends, and a kernel's way through one.

#pragma once

#include "compiler/backends/backend.h"

namespace reaxis::compiler {

/// The first is the default.
const std::vector<const Backend *> &backends();
/// The default one for `automatic`.
const Backend &backend_of(core::BackendId id);

struct LoweredKernel {
  std::string schedule;
  OwnedModule module; ///< Optimised for the Target, and ready to emit.
};

/// Each of these throws the back end's objection, if it has one.
LoweredKernel lower(const Backend &backend, const core::KernelSpec &spec, StepTimer &timer);
core::Kernel compile(const Backend &backend, const core::KernelSpec &spec, StepTimer &timer);

} // namespace reaxis::compiler

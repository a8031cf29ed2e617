// What every back end does: it turns a Problem and a Schedule into an LLVM module.

#pragma once

#include "compiler/backends/step_timer.h"
#include "compiler/llvm/module.h"

namespace reaxis::compiler {

/// The one function that a back end's module exports, a core::KernelFunction.
inline constexpr std::string_view kernel_symbol = "reaxis_kernel";

struct LoweredKernel {
  core::Backend backend;
  std::string schedule;
  OwnedModule module; ///< Optimised for the Target, and ready to emit.
};

/// Takes `spec` through the back end that it names.
LoweredKernel lower(const core::KernelSpec &spec, StepTimer &timer);

} // namespace reaxis::compiler

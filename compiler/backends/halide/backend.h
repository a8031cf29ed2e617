// The Halide back end. Halide itself is in a module beside the compiler library, which is loaded
// when one of these functions first needs it.

#pragma once

#include "compiler/backends/step_timer.h"
#include "compiler/llvm/module.h"
#include "runtime/core/kernel/schedule.h"

namespace reaxis::compiler::halide {

/// Throws a Fault::unavailable with the reason, if Halide cannot be loaded.
void require_halide();
/// Whether it can, which this finds out by loading it.
bool is_available();

/// A module that defines `kernel_symbol`, not yet optimised. Halide must have no objection to
/// `schedule`.
OwnedModule lower(const core::Problem &problem, const core::Schedule &schedule,
                  const core::Target &target, StepTimer &timer);

/// The kernel's pipelines as a C++ file for Halide, with their lowered statements.
std::string print(const core::Problem &problem, const core::Schedule &schedule,
                  const core::Target &target);

} // namespace reaxis::compiler::halide

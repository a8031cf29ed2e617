// Turns what Halide compiled into a core::KernelFunction, in our own LLVM.

#pragma once

#include "compiler/backends/halide/interface/pipelines.h"
#include "runtime/core/kernel/schedule.h"

namespace llvm {
class Module;
} // namespace llvm

namespace reaxis::compiler::halide {

/// The pipelines that the entry point calls: one for the tiles of `schedule`, one for each
/// schedule that it falls back on, and one for a single element if tiles may leave any.
PipelineSet write_pipelines(const core::Problem &problem, const core::Schedule &schedule,
                            const core::Target &target);

/// Adds `kernel_symbol` to `module`, which holds the compiled `set`.
void write_entry(llvm::Module &module, const PipelineSet &set, const core::Problem &problem,
                 const core::Schedule &schedule);

/// Makes the functions that Halide wrote fit to be inlined into a kernel: private, free of library
/// calls, and valid at any address. Those that may assume a destination on a line get non-temporal
/// stores.
void adopt_pipelines(llvm::Module &module, const PipelineSet &set);

} // namespace reaxis::compiler::halide

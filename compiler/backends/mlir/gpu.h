// The MLIR back end's way to a GPU, which ends in the text of PTX.

#pragma once

#include "compiler/backends/step_timer.h"
#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/kernel/target.h"

namespace reaxis::compiler {

struct GpuKernel {
  std::string function; ///< Its entries are named after this identifier.
  core::Problem problem;
  core::Target target;
  core::gpu::Schedule schedule;
};

/// The texts on the way, of which the last is the result.
inline constexpr std::string_view gpu_listings[] = {"mlir-buffer", "mlir-gpu", "llvm", "ptx"};

/// One module for all of `kernels`, as it stands at `listing`. Their targets have one level.
std::string lower_for_gpu(std::span<const GpuKernel> kernels, StepTimer &timer,
                          std::string_view listing = "ptx");

} // namespace reaxis::compiler

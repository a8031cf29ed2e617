// A look inside the compiler: the text of each stage, the planner's reasons and what a compile
// costs.

#pragma once

#include "runtime/core/kernel/kernel.h"

namespace reaxis::compiler {

struct PlannedSchedule {
  std::string schedule; ///< As text.
  std::vector<std::string>
      reasons; ///< A sentence for each choice. Empty if `spec` brought its own.
};

/// The schedule that `compile` follows for `spec`.
PlannedSchedule explain_schedule(const core::KernelSpec &spec);

/// The forms that a kernel takes on its way to machine code. A back end passes through some of
/// them.
enum class KernelStage {
  mlir_buffer, ///< One `reaxis.copy` that carries its schedule.
  mlir_tiled,  ///< Loops around copies of one tile.
  mlir_vector, ///< Loops around vector loads, shuffles and stores.
  halide,      ///< The algorithm, its schedule and the lowered statement.
  llvm,        ///< Optimised LLVM IR.
  assembly,
};

std::string explain_stage(const core::KernelSpec &spec, KernelStage stage);

struct StepTime {
  std::string step;
  double seconds = 0;
};

/// Compiles `spec`, and returns how long each step took.
std::vector<StepTime> time_compile(const core::KernelSpec &spec);

} // namespace reaxis::compiler

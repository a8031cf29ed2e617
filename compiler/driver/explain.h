// A look inside the compiler: the text of each stage, the planner's reasons and what a compile
// costs.

#pragma once

#include "compiler/backends/step_timer.h"
#include "runtime/core/kernel/kernel.h"

namespace reaxis::compiler {

struct PlannedSchedule {
  std::string schedule; ///< As text.
  /// A sentence for each choice. Empty if `spec` brought its own.
  std::vector<std::string> reasons;
  std::vector<std::string> alternatives; ///< For a plan to try on its calls.
};

/// The schedule that `compile` follows for `spec`.
PlannedSchedule explain_schedule(const core::KernelSpec &spec);

/// A text that a kernel takes on its way to machine code.
struct Listing {
  std::string_view name;
  core::BackendId backend; ///< The one that has it, or `automatic` if all do.
};

/// In the order of that way. A CPU's ends in "llvm" and "asm", and those of a GPU follow.
std::vector<Listing> listings();
std::string print_listing(const core::KernelSpec &spec, std::string_view name);

/// Compiles `spec`, and returns how long each step took.
std::vector<StepTime> time_compile(const core::KernelSpec &spec);

} // namespace reaxis::compiler

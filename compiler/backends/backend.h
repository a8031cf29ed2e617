// A back end turns a Problem and a Schedule into an LLVM module. Code generation, linking, caches,
// threads, tuning and export are shared.

#pragma once

#include "compiler/backends/step_timer.h"
#include "compiler/llvm/module.h"
#include "compiler/planner/planner.h"
#include "runtime/core/kernel/kernel.h"
#include "runtime/core/support/error.h"

#include <memory>
#include <optional>
#include <string_view>

namespace reaxis::compiler {

/// The one function that a back end's module exports, a core::KernelFunction.
inline constexpr std::string_view kernel_symbol = "reaxis_kernel";

/// What `KernelParams::choice` picks from.
using Schedules = std::span<const core::Schedule>;

struct Backend {
  core::BackendId id;
  /// Why it cannot compile a spec: it is not installed, or it declines the Problem or the schedule.
  std::optional<core::Error> (*objection)(const core::KernelSpec &);
  /// Its schedules meet no objection.
  std::unique_ptr<Planner> (*planner)(const core::Problem &, const core::Target &);
  /// A module that defines `kernel_symbol`, imports nothing and is not yet optimised. It gets more
  /// than one schedule only if its own planner offers alternatives.
  OwnedModule (*lower)(const core::Problem &, Schedules, const core::Target &, StepTimer &);
  /// The names of the texts that it shows on the way, and the one at an index among those.
  std::vector<std::string_view> listings;
  std::string (*print)(const core::Problem &, Schedules, const core::Target &, size_t listing);
};

} // namespace reaxis::compiler

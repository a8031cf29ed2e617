#pragma once

#include "compiler/planner/planner.h"

#include <memory>

namespace reaxis::compiler::halide {

/// Its recipes are cached where Halide cannot follow another kind of store, and its schedules
/// shrink what is too large for Halide.
std::unique_ptr<Planner> make_planner(const core::Problem &problem, const core::Target &target);

} // namespace reaxis::compiler::halide

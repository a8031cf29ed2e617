// Chooses a Schedule from a model of the Target, without timing anything.

#pragma once

#include "compiler/planner/recipe.h"
#include "compiler/planner/tile_cost.h"

namespace reaxis::compiler {

/// The planner's choice, with what it was chosen from and why.
struct Planning {
  core::Schedule schedule;
  Recipe recipe;
  std::vector<PricedTile> tiles; ///< Cheapest first.
  std::vector<std::string> reasons;
};

Planning plan(const core::Problem &problem, const core::Target &target);

/// The planner's choice among schedules that do, or do not, bypass the cache.
Planning plan(const core::Problem &problem, const core::Target &target, bool streams);

} // namespace reaxis::compiler

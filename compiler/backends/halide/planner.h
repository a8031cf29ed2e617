// Chooses a Schedule that the Halide back end accepts.

#pragma once

#include "compiler/planner/planner.h"

namespace reaxis::compiler::halide {

Planning plan(const core::Problem &problem, const core::Target &target);

/// The parts of that choice, for the tuner to vary. They mean what compiler::Planner's do.
class Planner {
public:
  using Stores = core::Schedule::Stores;
  using Reasons = compiler::Planner::Reasons;

  Planner(core::Problem problem, core::Target target);

  Stores choose_stores(Reasons *reasons = nullptr) const;
  std::vector<PricedTile> rank_tiles(Stores stores) const;
  /// Cached, if it is asked for one that Halide cannot follow.
  Recipe choose_recipe(Stores stores, Reasons *reasons = nullptr) const;
  /// Always accepted: it shrinks what is too large for Halide, and caches what cannot be streamed.
  core::Schedule make_schedule(Recipe recipe) const;

private:
  core::Schedule follow(Recipe recipe) const;

  core::Problem problem_;
  core::Target target_;
  compiler::Planner shared_;
};

} // namespace reaxis::compiler::halide

// Chooses a Schedule from a model of the Target, without timing anything.

#pragma once

#include "compiler/planner/recipe.h"
#include "compiler/planner/tile_cost.h"

namespace reaxis::compiler {

/// The planner's choice, and why.
struct Planning {
  core::Schedule schedule;
  std::vector<std::string> reasons;
};

Planning plan(const core::Problem &problem, const core::Target &target);

/// The parts of that choice, for the tuner to vary.
class Planner {
public:
  using Stores = core::Schedule::Stores;
  /// Where given, it receives a sentence for each choice.
  using Reasons = std::vector<std::string>;

  Planner(core::Problem problem, core::Target target);

  /// Whether the tensors are too large for the caches, or with `?` extents may be.
  bool overflows_cache() const;
  Stores choose_stores(Reasons *reasons = nullptr) const;
  /// The tiles that suit `stores`, cheapest first. There is always one, unless none can be
  /// streamed.
  std::vector<PricedTile> rank_tiles(Stores stores) const;
  /// Staged, if it is asked for a streamed one that cannot be, and cached if the Problem
  /// accumulates.
  Recipe choose_recipe(Stores stores, Reasons *reasons = nullptr) const;
  core::Schedule make_schedule(const Recipe &recipe) const;

private:
  Stores choose_unaligned_stores(Reasons *reasons = nullptr) const;
  std::string block(Recipe &recipe) const;

  core::Problem problem_;
  core::Target target_;
  std::vector<PricedTile> tiles_;
  mutable std::optional<std::pair<Recipe, std::string>> staging_; ///< Searched for only once.
};

} // namespace reaxis::compiler

// Chooses a Schedule without timing anything. Each back end has a planner of its own.

#pragma once

#include "compiler/planner/recipe.h"
#include "compiler/planner/tile_cost.h"

namespace reaxis::compiler {

/// The planner's choice, and why.
struct Planning {
  /// Its first guess, and then alternatives for a plan to try on its calls.
  std::vector<core::Schedule> schedules;
  std::vector<std::string> reasons;
};

/// For one Problem on one machine. The parts of its choice are for the tuner to vary.
class Planner {
public:
  using Stores = core::Schedule::Stores;
  /// Where given, it receives a sentence for each choice.
  using Reasons = std::vector<std::string>;

  virtual ~Planner() = default;

  /// By default it puts the parts below together, and has no alternatives.
  virtual Planning plan() const;

  /// Those behind `plan`, the first guess first.
  virtual std::vector<Recipe> list_recipes() const { return {choose_recipe(choose_stores())}; }

  virtual Stores choose_stores(Reasons *reasons = nullptr) const = 0;
  /// The tiles that suit `stores`, cheapest first. There is always one for cached stores.
  virtual std::vector<PricedTile> rank_tiles(Stores stores) const = 0;
  /// It has another kind of store, if `stores` cannot serve.
  virtual Recipe choose_recipe(Stores stores, Reasons *reasons = nullptr) const = 0;
  /// Always one that the back end accepts.
  virtual core::Schedule make_schedule(const Recipe &recipe) const = 0;
};

} // namespace reaxis::compiler

#pragma once

#include "compiler/planner/planner.h"
#include "compiler/planner/portfolio.h"
#include "compiler/planner/styles.h"

#include <map>

namespace reaxis::compiler {

/// Follows the MachineModel, for a back end that takes any schedule.
class ModelPlanner final : public Planner {
public:
  ModelPlanner(core::Problem problem, const MachineModel &machine);

  Planning plan() const override;
  std::vector<Recipe> list_recipes() const override;

  Regime regime() const;
  /// Absent if no tile suits its stores.
  std::optional<Recipe> follow(const Style &style, Reasons *reasons = nullptr) const;
  /// Whether the tensors are too large for the caches, or with `?` extents may be.
  bool overflows_cache() const;
  Stores choose_stores(Reasons *reasons = nullptr) const override;
  std::vector<PricedTile> rank_tiles(Stores stores) const override;
  Recipe choose_recipe(Stores stores, Reasons *reasons = nullptr) const override;
  core::Schedule make_schedule(const Recipe &recipe) const override;

private:
  bool is_raced() const;
  /// Those that suit the Problem.
  std::vector<Style> list_styles(Regime regime) const;
  Portfolio start_portfolio() const;
  Planning plan_for_any_size() const;
  const std::vector<PricedTile> &thin_tiles() const;
  core::Schedule::Grid choose_grid(const Recipe &recipe) const;
  Stores choose_unaligned_stores(Reasons *reasons = nullptr) const;
  std::string block(Recipe &recipe) const;

  core::Problem problem_;
  MachineModel machine_;
  std::vector<PricedTile> tiles_;
  mutable std::optional<std::vector<PricedTile>> thin_tiles_;
  /// For each tile, searched for only once.
  mutable std::map<core::Box, std::pair<Recipe, std::string>> staging_;
};

} // namespace reaxis::compiler

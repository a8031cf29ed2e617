#pragma once

#include "compiler/planner/planner.h"

namespace reaxis::compiler {

/// Follows the MachineModel, for a back end that takes any schedule.
class ModelPlanner final : public Planner {
public:
  ModelPlanner(core::Problem problem, const MachineModel &machine);

  /// Whether the tensors are too large for the caches, or with `?` extents may be.
  bool overflows_cache() const;
  Stores choose_stores(Reasons *reasons = nullptr) const override;
  std::vector<PricedTile> rank_tiles(Stores stores) const override;
  Recipe choose_recipe(Stores stores, Reasons *reasons = nullptr) const override;
  core::Schedule make_schedule(const Recipe &recipe) const override;

private:
  Stores choose_unaligned_stores(Reasons *reasons = nullptr) const;
  std::string block(Recipe &recipe) const;

  core::Problem problem_;
  MachineModel machine_;
  std::vector<PricedTile> tiles_;
  mutable std::optional<std::pair<Recipe, std::string>> staging_; ///< Searched for only once.
};

} // namespace reaxis::compiler

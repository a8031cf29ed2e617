#include "compiler/planner/planner.h"

#include "runtime/core/error.h"
#include "runtime/core/scanner.h"

#include <algorithm>
#include <cmath>

namespace reaxis::compiler {

namespace {

using core::Side;

double traffic_bytes(const core::Problem &problem) {
  return core::estimate(problem.element_count()) *
         static_cast<double>(problem.src_element_bytes + problem.dst_element_bytes());
}

} // namespace

Planner::Planner(core::Problem problem, core::Target target)
    : problem_(std::move(problem)), target_(target), tiles_(price_tiles(problem_, target_)) {}

Planner::Stores Planner::choose_stores() const {
  if (problem_.accumulates() || traffic_bytes(problem_) < 0.42 * target_.l3_bytes)
    return Stores::cached;
  return Stores::streamed;
}

std::vector<PricedTile> Planner::rank_tiles(Stores stores) const {
  std::vector<PricedTile> tiles = tiles_;
  if (stores == Stores::streamed)
    std::erase_if(tiles, [](const PricedTile &tile) { return !tile.can_stream; });
  std::ranges::sort(tiles, {}, [&](const PricedTile &tile) {
    return std::pair(tile.cycles + (stores == Stores::cached ? tile.dst_conflict_cycles : 0),
                     tile.proposal.tile);
  });
  return tiles;
}

Recipe Planner::choose_recipe(Stores stores) const {
  const std::vector<PricedTile> tiles = rank_tiles(stores);
  if (tiles.empty())
    return choose_recipe(Stores::staged);
  Recipe recipe = {tiles.front().proposal.tile, 256, 64, 32 << 10};
  recipe.stores = stores;
  recipe.prefetch_src = stores != Stores::cached;
  if (stores == Stores::cached)
    recipe.dst_run_bytes = 4096, recipe.block_bytes = 8192;
  if (stores == Stores::streamed)
    recipe.block_walk = Side::src;
  return recipe;
}

core::Schedule Planner::make_schedule(const Recipe &recipe) const {
  return compiler::make_schedule(recipe, choose_recipe(Stores::staged), problem_, target_);
}

Planning plan(const core::Problem &problem, const core::Target &target) {
  const Planner planner(problem, target);
  return {planner.make_schedule(planner.choose_recipe(planner.choose_stores()))};
}

} // namespace reaxis::compiler

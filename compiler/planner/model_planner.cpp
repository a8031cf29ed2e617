#include "compiler/planner/model_planner.h"

#include "compiler/planner/blocking.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <cmath>

namespace reaxis::compiler {

namespace {

using core::concat;
using core::Problem;
using core::Side;
using Stores = Planner::Stores;

constexpr int64_t line_bytes = core::cache_line_bytes;

/// With extents given at the call, schedules are made for small tensors and for large ones alike.
bool size_is_known(const Problem &problem) { return problem.element_count().is_constant(); }

double traffic_bytes(const Problem &problem) {
  return core::estimate(problem.element_count()) *
         static_cast<double>(problem.src_element_bytes + problem.dst_element_bytes());
}

double cycles(const PricedTile &tile, Stores stores) {
  return tile.cycles + (stores == Stores::cached ? tile.dst_conflict_cycles : 0) +
         (stores == Stores::streamed ? tile.overlap_cycles : 0) +
         (stores == Stores::staged ? tile.src_conflict_cycles : 0);
}

std::string in_kib(double bytes) { return concat(std::llround(bytes / 1024), " KiB"); }

void note(std::vector<std::string> *reasons, std::string reason) {
  if (reasons)
    reasons->push_back(std::move(reason));
}

} // namespace

ModelPlanner::ModelPlanner(Problem problem, const MachineModel &machine)
    : problem_(std::move(problem)), machine_(machine), tiles_(price_tiles(problem_, machine_)) {}

bool ModelPlanner::overflows_cache() const {
  return !size_is_known(problem_) || traffic_bytes(problem_) >= machine_.cacheable_bytes();
}

Stores ModelPlanner::choose_stores(Reasons *reasons) const {
  const double traffic = traffic_bytes(problem_);
  const auto choose = [&](Stores stores, std::string reason) {
    note(reasons, std::move(reason));
    return stores;
  };
  if (!overflows_cache())
    return choose(Stores::cached, concat("Stores are cached: the two tensors, ", in_kib(traffic),
                                         ", stay within the ", in_kib(machine_.cacheable_bytes()),
                                         " of cache that can be counted on."));
  if (problem_.accumulates())
    return choose(Stores::cached, "Stores are cached, because the destination is read first.");

  const std::vector<PricedTile> direct = rank_tiles(Stores::streamed);
  if (direct.empty() ||
      cycles(direct.front(), Stores::streamed) >
          cycles(rank_tiles(Stores::staged).front(), Stores::staged) + machine_.staging_cycles) {
    note(reasons, "No good tile falls on the destination's lines.");
    return choose_unaligned_stores(reasons);
  }
  const core::Box &tile = direct.front().proposal.tile;
  if (std::ranges::any_of(core::footprint(problem_, tile, Side::dst).row_loops, [&](size_t loop) {
        return problem_.loops[loop].dst_stride_bytes.factor % line_bytes != 0;
      })) {
    note(reasons, "The destination's pitch is given at the call, and will seldom be whole lines.");
    return choose_unaligned_stores(reasons);
  }
  if (prefers_staging(direct.front(), problem_, machine_)) {
    note(reasons,
         "A pitch is a large power of two, so few rows are best read and written at a time.");
    return choose_unaligned_stores(reasons);
  }
  return choose(
      Stores::streamed,
      "Stores bypass the cache, which the tensors would overflow, if the destination is aligned.");
}

Stores ModelPlanner::choose_unaligned_stores(Reasons *reasons) const {
  const Recipe recipe = choose_recipe(Stores::staged);
  const core::Schedule staged = compiler::make_schedule(recipe, recipe, problem_, machine_.target);
  if (staged.stores != Stores::staged ||
      core::find_stretch(problem_, staged).bytes < machine_.least_staged_stretch_bytes) {
    note(reasons, "Stores are cached, because staging would leave too many lines incomplete.");
    return Stores::cached;
  }
  note(reasons, "Stores are staged, and so bypass the cache in whole lines.");
  return Stores::staged;
}

std::vector<PricedTile> ModelPlanner::rank_tiles(Stores stores) const {
  std::vector<PricedTile> tiles = tiles_;
  if (stores == Stores::streamed)
    std::erase_if(tiles, [](const PricedTile &tile) { return !tile.can_stream; });
  std::ranges::sort(tiles, {}, [&](const PricedTile &tile) {
    return std::pair(cycles(tile, stores), tile.proposal.tile);
  });
  return tiles;
}

Recipe ModelPlanner::choose_recipe(Stores stores, Reasons *reasons) const {
  if (problem_.accumulates())
    stores = Stores::cached;
  const std::vector<PricedTile> tiles = rank_tiles(stores);
  if (tiles.empty())
    return choose_recipe(Stores::staged, reasons);
  const TileProposal &best = tiles.front().proposal;
  note(reasons, concat("The tile (", core::join(best.tile), "), of the strategy '", best.strategy,
                       "', is the cheapest of ", tiles.size(), " at about ",
                       std::round(10 * cycles(tiles.front(), stores)) / 10, " cycles a line."));

  Recipe recipe{.tile = best.tile, .stores = stores};
  note(reasons, block(recipe));
  return recipe;
}

std::string ModelPlanner::block(Recipe &recipe) const {
  if (recipe.stores == Stores::streamed)
    return block_for_streaming(recipe, problem_, machine_);
  if (recipe.stores == Stores::staged) {
    if (!staging_) {
      std::string reason = block_for_staging(recipe, problem_, machine_);
      staging_.emplace(recipe, std::move(reason));
    }
    recipe = staging_->first;
    return staging_->second;
  }
  std::string reason = block_for_cache(recipe, problem_, machine_);
  // With `?` extents, cached stores serve only the small calls, unless they accumulate.
  if (!size_is_known(problem_) && !problem_.accumulates())
    return reason;
  const core::Box block = compiler::make_schedule(recipe, recipe, problem_, machine_.target).block;
  const int64_t rows = std::max(core::footprint(problem_, block, Side::src).row_count,
                                core::footprint(problem_, block, Side::dst).row_count);
  return traffic_bytes(problem_) < machine_.resident_bytes(rows)
             ? reason
             : block_for_rereading(recipe, problem_, machine_);
}

core::Schedule ModelPlanner::make_schedule(const Recipe &recipe) const {
  const bool falls_back = recipe.stores == Stores::streamed;
  core::Schedule schedule = compiler::make_schedule(
      recipe, falls_back ? choose_recipe(choose_unaligned_stores()) : recipe, problem_,
      machine_.target);
  if (size_is_known(problem_))
    return schedule;

  // Only the call can tell whether the tensors overflow the cache.
  const Recipe small = choose_recipe(Stores::cached);
  const double written = problem_.dst_element_bytes();
  for (core::Schedule *level = &schedule; level->stores != Stores::cached;
       level = &level->otherwise.front()) {
    level->least_bytes =
        std::llround(machine_.cacheable_bytes() * written / (written + problem_.src_element_bytes));
    if (level->otherwise.empty())
      level->otherwise = {compiler::make_schedule(small, small, problem_, machine_.target)};
  }
  return schedule;
}

Planning Planner::plan() const {
  Planning planning;
  const Stores stores = choose_stores(&planning.reasons);
  planning.schedules = {make_schedule(choose_recipe(stores, &planning.reasons))};
  if (planning.schedules.front().least_bytes > 0)
    planning.reasons.push_back(concat("A call that writes less than ",
                                      in_kib(planning.schedules.front().least_bytes),
                                      " takes a schedule for the cache instead."));
  return planning;
}

} // namespace reaxis::compiler

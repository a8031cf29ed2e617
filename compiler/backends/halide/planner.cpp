#include "compiler/backends/halide/planner.h"

#include "compiler/backends/halide/translate.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>

namespace reaxis::compiler::halide {

namespace {

using core::Side;
using Stores = core::Schedule::Stores;

constexpr int64_t line_bytes = core::cache_line_bytes;

/// A schedule whose blocks are single tiles.
core::Schedule tile_by_tile(const core::Box &tile, Stores stores, const core::Problem &problem,
                            const core::Target &target) {
  core::Schedule schedule = core::scalar_schedule(problem);
  schedule.vector_bytes = target.vector_bytes();
  schedule.tile = schedule.panel = schedule.block = tile;
  schedule.stores = stores;
  return schedule;
}

/// Whether both sides go forwards together for several lines.
bool has_long_runs(const core::Problem &problem) {
  if (problem.loops.empty())
    return false;
  const core::Loop &inner = problem.loops.back();
  return inner.src_stride_bytes == problem.src_element_bytes &&
         inner.dst_stride_bytes == problem.dst_element_bytes() &&
         core::estimate(inner.extent * inner.dst_stride_bytes) >= 4 * line_bytes;
}

/// Where the source's rows compete for one set of L2, no line of theirs lasts until it is wanted
/// again or was prefetched for. So tiles take whole lines, from few rows, and go along those rows.
bool adapt_to_colliding_rows(Recipe &recipe, const std::vector<PricedTile> &tiles,
                             const core::Problem &problem, const core::Target &target) {
  if (recipe.stores != Stores::cached ||
      core::rows_per_set(problem, choose_panel(recipe, problem), Side::src,
                         target.caches.l2_bytes / l2_ways) <= 8 * l2_ways)
    return false;
  const auto suitable = std::ranges::find_if(tiles, [&](const PricedTile &tile) {
    return core::footprint(problem, tile.proposal.tile, Side::src).run_bytes >= line_bytes &&
           core::footprint(problem, tile.proposal.tile, Side::dst).run_bytes == line_bytes / 2;
  });
  if (suitable != tiles.end())
    recipe.tile = suitable->proposal.tile;
  recipe.panel_src_run_bytes = 8 * line_bytes;
  recipe.prefetch_src = false;
  return true;
}

/// Halide prefetches a tile's own footprint in the next block, which scatters over all its rows. So
/// a block has fewer rows than the MLIR back end's, and fits in L1. Returns the reason.
std::string block_for_memory(Recipe &recipe, const std::vector<PricedTile> &tiles,
                             const core::Problem &problem, const core::Target &target) {
  if (recipe.stores == Stores::cached) {
    recipe.dst_run_bytes = 2048;
    recipe.block_bytes = target.caches.l2_bytes / 8;
    recipe.block_walk = Side::dst;
    recipe.prefetch_dst = true;
    if (adapt_to_colliding_rows(recipe, tiles, problem, target))
      return "Tiles read whole lines of few rows, since the source's rows compete for one set of "
             "L2.";
    return "Blocks follow the destination in long runs, and fetch both sides of the next block.";
  }
  recipe.block_bytes = target.caches.l1_bytes;
  if (has_long_runs(problem)) {
    recipe.dst_run_bytes = line_bytes;
    recipe.prefetch_src = false;
    return "Blocks read the source in order, which the hardware prefetches.";
  }
  recipe.dst_run_bytes = 2 * line_bytes;
  return "A block writes two lines of each row, and fetches the next block meanwhile.";
}

} // namespace

Planner::Planner(core::Problem problem, core::Target target)
    : problem_(std::move(problem)), target_(target), shared_(problem_, target_) {}

Stores Planner::choose_stores(Reasons *reasons) const {
  if (problem_.accumulates() || !shared_.overflows_cache())
    return shared_.choose_stores(reasons);
  // Without staging to fall back on, even an awkward tile is better streamed than cached.
  const bool streams = !rank_tiles(Stores::streamed).empty();
  if (reasons)
    reasons->emplace_back(streams
                              ? "Stores bypass the cache, if the tensors would overflow it and the "
                                "destination is aligned."
                              : "Stores are cached: no tile falls on the destination's lines, and "
                                "Halide cannot stage them.");
  return streams ? Stores::streamed : Stores::cached;
}

std::vector<PricedTile> Planner::rank_tiles(Stores stores) const {
  std::vector<PricedTile> tiles = shared_.rank_tiles(stores);
  std::erase_if(tiles, [&](const PricedTile &tile) {
    return find_objection(tile_by_tile(tile.proposal.tile, stores, problem_, target_), problem_,
                          target_)
        .has_value();
  });
  return tiles;
}

Recipe Planner::choose_recipe(Stores stores, Reasons *reasons) const {
  const std::vector<PricedTile> tiles = rank_tiles(stores);
  if (tiles.empty())
    return choose_recipe(Stores::cached, reasons);
  Recipe recipe = shared_.choose_recipe(stores);
  recipe.tile = tiles.front().proposal.tile;
  // The shared planner prefetches just when the tensors may not stay in the caches.
  const std::string blocking = recipe.prefetch_src
                                   ? block_for_memory(recipe, tiles, problem_, target_)
                                   : "Blocks follow the destination, and fit in L1.";
  if (reasons) {
    reasons->push_back(core::concat("The tile (", core::join(recipe.tile), ") suits best of the ",
                                    tiles.size(), " that Halide accepts."));
    reasons->push_back(blocking);
  }
  return recipe;
}

core::Schedule Planner::follow(Recipe recipe) const {
  for (;;) {
    Recipe cached = recipe;
    cached.stores = Stores::cached;
    core::Schedule schedule = compiler::make_schedule(recipe, cached, problem_, target_);
    schedule.otherwise.clear();
    if (!find_objection(schedule, problem_, target_))
      return schedule;
    if (schedule.stores == Stores::staged) {
      recipe = cached;
    } else if (recipe.block_bytes + recipe.dst_run_bytes + recipe.panel_src_run_bytes > 0) {
      recipe.block_bytes /= 2;
      recipe.dst_run_bytes /= 2;
      recipe.panel_src_run_bytes /= 2;
    } else {
      return tile_by_tile(core::Box(problem_.loops.size(), 1), Stores::cached, problem_, target_);
    }
  }
}

core::Schedule Planner::make_schedule(Recipe recipe) const {
  core::Schedule schedule = follow(std::move(recipe));
  if (schedule.stores == Stores::streamed) {
    schedule.least_bytes =
        shared_.make_schedule(shared_.choose_recipe(Stores::streamed)).least_bytes;
    schedule.otherwise = {follow(choose_recipe(Stores::cached))};
  }
  return schedule;
}

Planning plan(const core::Problem &problem, const core::Target &target) {
  const Planner planner(problem, target);
  Planning planning;
  const Stores stores = planner.choose_stores(&planning.reasons);
  planning.schedule = planner.make_schedule(planner.choose_recipe(stores, &planning.reasons));
  return planning;
}

} // namespace reaxis::compiler::halide

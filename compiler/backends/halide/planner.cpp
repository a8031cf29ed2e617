#include "compiler/backends/halide/planner.h"

#include "compiler/backends/halide/translate.h"
#include "compiler/planner/model_planner.h"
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
                             const core::Problem &problem, const MachineModel &machine) {
  if (recipe.stores != Stores::cached ||
      core::rows_per_set(problem, choose_panel(recipe, problem), Side::src,
                         machine.l2_way_bytes()) <= 8 * machine.l2_ways)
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
                             const core::Problem &problem, const MachineModel &machine) {
  if (recipe.stores == Stores::cached) {
    recipe.dst_run_bytes = 2048;
    recipe.block_bytes = machine.target.caches.l2_bytes / 8;
    recipe.block_walk = Side::dst;
    recipe.prefetch_dst = true;
    if (adapt_to_colliding_rows(recipe, tiles, problem, machine))
      return "Tiles read whole lines of few rows, since the source's rows compete for one set of "
             "L2.";
    return "Blocks follow the destination in long runs, and fetch both sides of the next block.";
  }
  recipe.block_bytes = machine.target.caches.l1_bytes;
  if (has_long_runs(problem)) {
    recipe.dst_run_bytes = line_bytes;
    recipe.prefetch_src = false;
    return "Blocks read the source in order, which the hardware prefetches.";
  }
  recipe.dst_run_bytes = 2 * line_bytes;
  return "A block writes two lines of each row, and fetches the next block meanwhile.";
}

class HalidePlanner final : public Planner {
public:
  HalidePlanner(const core::Problem &problem, const MachineModel &machine)
      : problem_(problem), machine_(machine), shared_(problem, machine) {}

  Stores choose_stores(Reasons *reasons) const override;
  std::vector<PricedTile> rank_tiles(Stores stores) const override;
  Recipe choose_recipe(Stores stores, Reasons *reasons = nullptr) const override;
  core::Schedule make_schedule(const Recipe &recipe) const override;

private:
  core::Schedule follow(Recipe recipe) const;

  core::Problem problem_;
  MachineModel machine_;
  const core::Target &target_ = machine_.target;
  ModelPlanner shared_;
};

Stores HalidePlanner::choose_stores(Reasons *reasons) const {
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

std::vector<PricedTile> HalidePlanner::rank_tiles(Stores stores) const {
  std::vector<PricedTile> tiles = shared_.rank_tiles(stores);
  std::erase_if(tiles, [&](const PricedTile &tile) {
    return find_objection(tile_by_tile(tile.proposal.tile, stores, problem_, target_), problem_,
                          target_)
        .has_value();
  });
  return tiles;
}

Recipe HalidePlanner::choose_recipe(Stores stores, Reasons *reasons) const {
  const std::vector<PricedTile> tiles = rank_tiles(stores);
  if (tiles.empty())
    return choose_recipe(Stores::cached, reasons);
  Recipe recipe = shared_.choose_recipe(stores);
  recipe.tile = tiles.front().proposal.tile;
  // The shared planner prefetches just when the tensors may not stay in the caches.
  const std::string blocking = recipe.prefetch_src
                                   ? block_for_memory(recipe, tiles, problem_, machine_)
                                   : "Blocks follow the destination, and fit in L1.";
  if (reasons) {
    reasons->push_back(core::concat("The tile (", core::join(recipe.tile), ") suits best of the ",
                                    tiles.size(), " that Halide accepts."));
    reasons->push_back(blocking);
  }
  return recipe;
}

core::Schedule HalidePlanner::follow(Recipe recipe) const {
  recipe.loads = core::Schedule::Loads::direct;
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

core::Schedule HalidePlanner::make_schedule(const Recipe &recipe) const {
  core::Schedule schedule = follow(recipe);
  if (schedule.stores == Stores::streamed) {
    schedule.least_bytes =
        shared_.make_schedule(shared_.choose_recipe(Stores::streamed)).least_bytes;
    schedule.otherwise = {follow(choose_recipe(Stores::cached))};
  }
  return schedule;
}

} // namespace

std::unique_ptr<Planner> make_planner(const core::Problem &problem, const core::Target &target) {
  return std::make_unique<HalidePlanner>(problem, model_for(target));
}

} // namespace reaxis::compiler::halide

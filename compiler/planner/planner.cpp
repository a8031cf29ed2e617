#include "compiler/planner/planner.h"

#include "runtime/core/error.h"
#include "runtime/core/scanner.h"

#include <algorithm>
#include <cmath>

namespace reaxis::compiler {

namespace {

using core::concat;
using core::Problem;
using core::Side;
using Stores = Planner::Stores;

constexpr int64_t line_bytes = core::cache_line_bytes;
/// Streaming stores that follow one another need this many neighbouring lines to keep every slice
/// of the last-level cache busy, whatever the pitch.
constexpr int64_t interleave_bytes = 4 * line_bytes;
constexpr int64_t l2_ways = 8;

double traffic_bytes(const Problem &problem) {
  return core::estimate(problem.element_count()) *
         static_cast<double>(problem.src_element_bytes + problem.dst_element_bytes());
}

/// The last level is shared, so a tensor stops fitting well before it fills it.
double cacheable_bytes(const core::Target &target) { return 0.42 * target.l3_bytes; }

/// The longest contiguous run of the destination.
double dst_run_bytes(const Problem &problem) {
  double bytes = problem.dst_element_bytes();
  for (size_t index : core::loops_by_stride(problem, Side::dst))
    if (core::estimate(problem.loops[index].dst_stride_bytes) == bytes)
      bytes *= core::estimate(problem.loops[index].extent);
  return bytes;
}

double cycles(const PricedTile &tile, Stores stores) {
  return tile.cycles + (stores == Stores::cached ? tile.dst_conflict_cycles : 0) +
         (stores == Stores::streamed ? tile.overlap_cycles : 0);
}

/// The longest run of the destination, up to `most_bytes`, that draws on at most `most_rows` rows of the
/// source. It is never so short as to leave slices idle.
int64_t lengthen_dst_run(Recipe recipe, const Problem &problem, int64_t most_bytes, int64_t most_rows) {
  for (recipe.dst_run_bytes = most_bytes; recipe.dst_run_bytes > interleave_bytes; recipe.dst_run_bytes /= 2)
    if (core::footprint(problem, choose_panel(recipe, problem), Side::src).row_count <= most_rows)
      break;
  return recipe.dst_run_bytes;
}

std::string in_kib(double bytes) { return concat(std::llround(bytes / 1024), " KiB"); }

void note(std::vector<std::string> *reasons, std::string reason) {
  if (reasons)
    reasons->push_back(std::move(reason));
}

} // namespace

Planner::Planner(Problem problem, core::Target target)
    : problem_(std::move(problem)), target_(target), tiles_(price_tiles(problem_, target_)) {}

Stores Planner::choose_stores(Reasons *reasons) const {
  const double traffic = traffic_bytes(problem_);
  const auto choose = [&](Stores stores, std::string reason) {
    note(reasons, std::move(reason));
    return stores;
  };
  if (traffic < cacheable_bytes(target_))
    return choose(Stores::cached, concat("Stores are cached: the two tensors, ", in_kib(traffic),
                                         ", stay within the ", in_kib(cacheable_bytes(target_)),
                                         " of cache that can be counted on."));
  if (problem_.accumulates())
    return choose(Stores::cached, "Stores are cached, because the destination is read first.");
  if (dst_run_bytes(problem_) < 8 * line_bytes)
    return choose(Stores::cached,
                  "Stores are cached: the destination has too many gaps to stream.");

  const std::vector<PricedTile> direct = rank_tiles(Stores::streamed);
  constexpr double staging_cycles = 4;
  if (direct.empty() ||
      cycles(direct.front(), Stores::streamed) >
          cycles(rank_tiles(Stores::staged).front(), Stores::staged) + staging_cycles)
    return choose(Stores::staged, concat("Stores bypass the cache, which ", in_kib(traffic),
                                         " would overflow. They are staged, because no good tile "
                                         "falls on the destination's lines."));
  return choose(Stores::streamed,
                concat("Stores bypass the cache, which ", in_kib(traffic),
                       " would overflow. They are staged only if the destination is misaligned."));
}

std::vector<PricedTile> Planner::rank_tiles(Stores stores) const {
  std::vector<PricedTile> tiles = tiles_;
  if (stores == Stores::streamed)
    std::erase_if(tiles, [](const PricedTile &tile) { return !tile.can_stream; });
  std::ranges::sort(tiles, {}, [&](const PricedTile &tile) {
    return std::pair(cycles(tile, stores), tile.proposal.tile);
  });
  return tiles;
}

Recipe Planner::choose_recipe(Stores stores, Reasons *reasons) const {
  const std::vector<PricedTile> tiles = rank_tiles(stores);
  if (tiles.empty())
    return choose_recipe(Stores::staged, reasons);
  const TileProposal &best = tiles.front().proposal;
  note(reasons, concat("The tile (", core::join(best.tile), "), of the strategy '", best.strategy,
                       "', is the cheapest of ", tiles.size(), " at about ",
                       std::round(10 * cycles(tiles.front(), stores)) / 10, " cycles a line."));

  Recipe recipe{.tile = best.tile, .panel_src_run_bytes = line_bytes, .stores = stores};
  if (stores == Stores::cached && traffic_bytes(problem_) < cacheable_bytes(target_))
    block_for_cache(recipe, reasons);
  else
    block_for_memory(recipe, reasons);
  return recipe;
}

void Planner::block_for_cache(Recipe &recipe, Reasons *reasons) const {
  recipe.dst_run_bytes = lengthen_dst_run(recipe, problem_, 4096, 64);
 recipe.block_bytes = target_.l1_bytes;
  note(reasons,
       "Blocks follow the destination, because a store that misses costs more than a load.");
}

void Planner::block_for_memory(Recipe &recipe, Reasons *reasons) const {
  recipe.prefetch_src = true;
  recipe.prefetch_dst = recipe.stores == Stores::cached;
  recipe.block_bytes = target_.l2_bytes / (recipe.prefetch_dst ? 8 : 4);
  recipe.block_walk = recipe.stores == Stores::staged ? Side::dst : Side::src;
  // Each row of the source that a panel reads is a stream for the memory to serve.
 recipe.dst_run_bytes = lengthen_dst_run(recipe, problem_, 2048, 16);
  note(reasons, concat("A block writes runs of about ", recipe.dst_run_bytes,
                       " bytes, and fetches the next block into L2 meanwhile."));

  if (core::rows_per_set(problem_, choose_panel(recipe, problem_), Side::src,
                         target_.l2_bytes / l2_ways) > 2 * l2_ways) {
    recipe.dst_run_bytes /= 2;
    recipe.block_bytes = target_.l1_bytes / 2;
    note(reasons, "That is halved and blocks are small, since the source's rows compete for L2.");
  }
}

core::Schedule Planner::make_schedule(const Recipe &recipe) const {
  return compiler::make_schedule(recipe, choose_recipe(Stores::staged), problem_, target_);
}

Planning plan(const Problem &problem, const core::Target &target) {
  const Planner planner(problem, target);
  Planning planning;
  const Stores stores = planner.choose_stores(&planning.reasons);
  planning.schedule = planner.make_schedule(planner.choose_recipe(stores, &planning.reasons));
  return planning;
}

} // namespace reaxis::compiler

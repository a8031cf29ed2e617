#include "compiler/planner/planner.h"

#include "runtime/core/error.h"
#include "runtime/core/scanner.h"

#include <algorithm>
#include <bit>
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

/// With extents given at the call, schedules are made for small tensors and for large ones alike.
bool size_is_known(const Problem &problem) { return problem.element_count().is_constant(); }

double traffic_bytes(const Problem &problem) {
  return core::estimate(problem.element_count()) *
         static_cast<double>(problem.src_element_bytes + problem.dst_element_bytes());
}

/// The last level is shared, so a tensor stops fitting well before it fills it.
double cacheable_bytes(const core::Target &target) { return 0.42 * target.l3_bytes; }

double cycles(const PricedTile &tile, Stores stores) {
  return tile.cycles + (stores == Stores::cached ? tile.dst_conflict_cycles : 0) +
         (stores == Stores::streamed ? tile.overlap_cycles : 0);
}

/// The longest run of the destination, up to `most_bytes`, that draws on at most `most_rows` rows
/// of the source. It is never so short as to leave slices idle.
int64_t lengthen_dst_run(Recipe recipe, const Problem &problem, int64_t most_bytes,
                         int64_t most_rows) {
  for (recipe.dst_run_bytes = most_bytes; recipe.dst_run_bytes > interleave_bytes;
       recipe.dst_run_bytes /= 2)
    if (core::footprint(problem, choose_panel(recipe, problem), Side::src).row_count <= most_rows)
      break;
  return recipe.dst_run_bytes;
}

/// Whether the rows that a panel reads compete for one set of L2, so that few of them stay there.
bool src_rows_collide(const Recipe &recipe, const Problem &problem, const core::Target &target) {
  return core::rows_per_set(problem, choose_panel(recipe, problem), Side::src,
                            target.l2_bytes / l2_ways) > 2 * l2_ways;
}

/// Whether the rows that a tile writes are a large power of two apart. Streamed one line of each at
/// a time, they then all queue for the same part of the memory system.
bool dst_rows_collide(const core::Box &tile, const Problem &problem) {
  const core::Footprint rows = core::footprint(problem, tile, Side::dst);
  return rows.row_count >= 8 && std::ranges::all_of(rows.row_loops, [&](size_t loop) {
           const core::Size pitch = problem.loops[loop].dst_stride_bytes;
           return pitch.is_constant() && pitch.factor >= 2048 &&
                  std::has_single_bit<uint64_t>(pitch.factor);
         });
}

/// Whether the rows that a tile writes fall on different slices by themselves, so that runs can be
/// shorter and draw on fewer rows of the source.
bool dst_rows_spread(const core::Box &tile, const Problem &problem) {
  return std::ranges::any_of(core::footprint(problem, tile, Side::dst).row_loops, [&](size_t loop) {
    return problem.loops[loop].dst_stride_bytes.factor % interleave_bytes != 0;
  });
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
  if (size_is_known(problem_) && traffic < cacheable_bytes(target_))
    return choose(Stores::cached, concat("Stores are cached: the two tensors, ", in_kib(traffic),
                                         ", stay within the ", in_kib(cacheable_bytes(target_)),
                                         " of cache that can be counted on."));
  if (problem_.accumulates())
    return choose(Stores::cached, "Stores are cached, because the destination is read first.");

  const std::vector<PricedTile> direct = rank_tiles(Stores::streamed);
  constexpr double staging_cycles = 7;
  if (direct.empty() ||
      cycles(direct.front(), Stores::streamed) >
          cycles(rank_tiles(Stores::staged).front(), Stores::staged) + staging_cycles) {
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
  if (dst_rows_collide(tile, problem_) &&
      !src_rows_collide({tile, interleave_bytes}, problem_, target_)) {
    note(reasons,
         "The destination's pitch is a large power of two, so it is best written a row at a time.");
    return choose_unaligned_stores(reasons);
  }
  return choose(
      Stores::streamed,
      "Stores bypass the cache, which the tensors would overflow, if the destination is aligned.");
}

Stores Planner::choose_unaligned_stores(Reasons *reasons) const {
  if (chain_bytes(choose_recipe(Stores::staged)) < 8 * line_bytes) {
    note(reasons, "Stores are cached, because staging would leave too many lines incomplete.");
    return Stores::cached;
  }
  note(reasons, "Stores are staged, and so bypass the cache in whole lines.");
  return Stores::staged;
}

double Planner::chain_bytes(const Recipe &staged) const {
  const core::Schedule schedule = compiler::make_schedule(staged, staged, problem_, target_);
  return schedule.stores == Stores::staged ? core::find_chain(problem_, schedule).bytes : 0;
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
  const bool fits = traffic_bytes(problem_) < cacheable_bytes(target_) ||
                    (!size_is_known(problem_) && !problem_.accumulates());
  if (stores != Stores::cached)
    block_for_streaming(recipe, reasons);
  else if (fits)
    block_for_cache(recipe, reasons);
  else
    block_for_rereading(recipe, reasons);
  return recipe;
}

void Planner::block_for_cache(Recipe &recipe, Reasons *reasons) const {
  recipe.dst_run_bytes = lengthen_dst_run(recipe, problem_, 4096, 64);
  recipe.block_bytes = target_.l1_bytes;
  note(reasons,
       "Blocks follow the destination, because a store that misses costs more than a load.");
}

/// Beyond the cache, ordinary stores have to read the destination too.
void Planner::block_for_rereading(Recipe &recipe, Reasons *reasons) const {
  recipe.prefetch_src = true;
  recipe.dst_run_bytes = lengthen_dst_run(recipe, problem_, 4096, 16);
  if (recipe.dst_run_bytes > 2 * interleave_bytes) {
    recipe.block_bytes = 2 * target_.l1_bytes;
    note(reasons, "Blocks follow the destination in long runs, which the hardware prefetches.");
    return;
  }
  recipe.prefetch_dst = true;
  recipe.dst_run_bytes = 2 * line_bytes;
  recipe.block_bytes = target_.l1_bytes / 2;
  recipe.block_walk = Side::src;
  note(reasons, "Blocks are small, and fetch both sides of the next one into L1.");
}

void Planner::block_for_streaming(Recipe &recipe, Reasons *reasons) const {
  recipe.prefetch_src = true;
  recipe.block_bytes = target_.l2_bytes / (recipe.stores == Stores::streamed ? 4 : 8);
  if (size_is_known(problem_) && traffic_bytes(problem_) < 0.75 * target_.l3_bytes)
    recipe.block_bytes = target_.l1_bytes;
  recipe.block_walk = recipe.stores == Stores::staged ? Side::dst : Side::src;
  // Each row of the source that a panel reads is a stream for the memory to serve.
  recipe.dst_run_bytes = lengthen_dst_run(recipe, problem_, 2048, 16);
  if (src_rows_collide(recipe, problem_, target_)) {
    recipe.dst_run_bytes /= 2;
    recipe.block_bytes = target_.l1_bytes / 2;
    note(reasons, "Blocks are small, since the source's rows compete for one set of L2.");
  } else if (recipe.stores == Stores::staged) {
    if (dst_rows_collide(recipe.tile, problem_)) {
      recipe.dst_run_bytes = std::max(recipe.dst_run_bytes, 2 * interleave_bytes);
      recipe.block_bytes = target_.l2_bytes / 4;
    }
    lengthen_chain(recipe);
  } else if (recipe.dst_run_bytes == interleave_bytes && dst_rows_spread(recipe.tile, problem_)) {
    recipe.dst_run_bytes /= 2;
    recipe.block_bytes = std::min(recipe.block_bytes, target_.l2_bytes / 8);
  }
  note(reasons, concat("A block writes runs of about ", recipe.dst_run_bytes,
                       " bytes, and fetches the next block into L2 meanwhile."));
}

/// Each end of a chain costs as much as several lines, so a panel may have to take whole rows of
/// the destination, or a block fewer of them, before rows join up.
void Planner::lengthen_chain(Recipe &recipe) const {
  constexpr double enough_bytes = 48 * line_bytes;
  const Recipe first = recipe;
  double longest = chain_bytes(recipe);
  for (const int64_t shrink : {1, 4}) {
    for (int64_t run_bytes = first.dst_run_bytes; run_bytes <= 4096; run_bytes *= 2) {
      if (longest >= enough_bytes)
        return;
      Recipe other = first;
      other.dst_run_bytes = run_bytes;
      other.block_bytes /= shrink;
      if (run_bytes > 2 * interleave_bytes)
        other.panel_src_run_bytes = 0;
      if (const double bytes = chain_bytes(other); bytes > longest) {
        longest = bytes;
        recipe = std::move(other);
      }
    }
  }
}

core::Schedule Planner::make_schedule(const Recipe &recipe) const {
  const bool falls_back = recipe.stores == Stores::streamed;
  core::Schedule schedule = compiler::make_schedule(
      recipe, falls_back ? choose_recipe(choose_unaligned_stores()) : recipe, problem_, target_);
  if (size_is_known(problem_))
    return schedule;

  // Only the call can tell whether the tensors overflow the cache.
  const Recipe small = choose_recipe(Stores::cached);
  const double written = problem_.dst_element_bytes();
  for (core::Schedule *level = &schedule; level->stores != Stores::cached;
       level = &level->otherwise.front()) {
    level->least_bytes =
        std::llround(cacheable_bytes(target_) * written / (written + problem_.src_element_bytes));
    if (level->otherwise.empty())
      level->otherwise = {compiler::make_schedule(small, small, problem_, target_)};
  }
  return schedule;
}

Planning plan(const Problem &problem, const core::Target &target) {
  const Planner planner(problem, target);
  Planning planning;
  const Stores stores = planner.choose_stores(&planning.reasons);
  planning.schedule = planner.make_schedule(planner.choose_recipe(stores, &planning.reasons));
  if (planning.schedule.least_bytes > 0)
    planning.reasons.push_back(concat("A call that writes less than ",
                                      in_kib(planning.schedule.least_bytes),
                                      " takes a schedule for the cache instead."));
  return planning;
}

} // namespace reaxis::compiler

#include "compiler/planner/blocking.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace reaxis::compiler {

namespace {

using core::Problem;
using core::Side;
using core::Target;

constexpr int64_t line_bytes = core::cache_line_bytes;
/// Streaming stores that follow one another need this many neighbouring lines to keep every slice
/// of the last-level cache busy, whatever the pitch.
constexpr int64_t interleave_bytes = 4 * line_bytes;

int64_t count_panel_rows(const Recipe &recipe, const Problem &problem, Side side) {
  return core::footprint(problem, choose_panel(recipe, problem), side).row_count;
}

/// The longest run of the destination, up to `most_bytes`, that draws on at most `most_rows` rows
/// of the source. It is never so short as to leave slices idle.
int64_t lengthen_dst_run(Recipe recipe, const Problem &problem, int64_t most_bytes,
                         int64_t most_rows) {
  for (recipe.dst_run_bytes = most_bytes; recipe.dst_run_bytes > interleave_bytes;
       recipe.dst_run_bytes /= 2)
    if (count_panel_rows(recipe, problem, Side::src) <= most_rows)
      break;
  return recipe.dst_run_bytes;
}

/// Whether the rows that a panel reads compete for one set of L2, so that few of them stay there.
bool src_rows_collide(const Recipe &recipe, const Problem &problem, const Target &target) {
  return core::rows_per_set(problem, choose_panel(recipe, problem), Side::src,
                            target.caches.l2_bytes / l2_ways) > 2 * l2_ways;
}

/// Whether the rows that a tile writes fall on different slices by themselves, so that runs can be
/// shorter and draw on fewer rows of the source.
bool dst_rows_spread(const core::Box &tile, const Problem &problem) {
  return std::ranges::any_of(core::footprint(problem, tile, Side::dst).row_loops, [&](size_t loop) {
    return problem.loops[loop].dst_stride_bytes.factor % interleave_bytes != 0;
  });
}

/// How many times over the rows of `panel` overfill a set of L1, as a power of two. Half of each
/// set is left to everything else.
double l1_crowding(const Problem &problem, const core::Box &panel, Side side) {
  const double rows = core::rows_per_set(problem, panel, side, core::l1_way_bytes);
  return std::log2(std::max(1.0, 2 * rows / core::l1_ways));
}

/// Stores that bypass the last level leave all of it to the source.
bool src_is_cached(const Problem &problem, const Target &target) {
  const core::Size count = problem.element_count();
  return count.is_constant() &&
         core::estimate(count) * problem.src_element_bytes < 0.375 * target.caches.l3_bytes;
}

/// What the shape of a staged schedule adds to the time of each line, as a part of that time. The
/// weights are rounded from a least-squares fit to timings of random requests.
double staging_overhead(const core::Schedule &schedule, const Problem &problem,
                        const Target &target) {
  const auto run_lines = [&](const core::Box &box, Side side) {
    return static_cast<double>(core::footprint(problem, box, side).run_bytes) / line_bytes;
  };
  const auto rows = [&](Side side) {
    return static_cast<double>(core::footprint(problem, schedule.block, side).row_count);
  };
  const double row_lines = run_lines(schedule.panel, Side::dst);
  const double src_lines = run_lines(schedule.block, Side::src);

  const double incomplete_lines = 3.8 * line_bytes / core::find_chain(problem, schedule).bytes;
  const double starting_reads =
      (src_is_cached(problem, target) ? 0.3 : 2.6) / src_lines + 0.05 * std::log2(rows(Side::src));
  const double flushing =
      0.7 / row_lines + 0.001 * row_lines + 0.2 * rows(Side::dst) / core::max_staged_rows;
  const double idle_slices =
      row_lines * line_bytes < interleave_bytes && !dst_rows_spread(schedule.panel, problem) ? 0.5
                                                                                             : 0;
  const double evictions =
      0.55 * src_lines * line_bytes * rows(Side::src) / target.caches.l2_bytes +
      0.08 * l1_crowding(problem, schedule.panel, Side::src) / run_lines(schedule.panel, Side::src);
  return incomplete_lines + starting_reads + flushing + idle_slices + evictions;
}

std::string describe_runs(const Recipe &recipe) {
  return core::concat("A block writes runs of about ", recipe.dst_run_bytes,
                      " bytes, and fetches the next block into L2 meanwhile.");
}

} // namespace

std::string block_for_cache(Recipe &recipe, const Problem &problem, const Target &target) {
  recipe.panel_src_run_bytes = line_bytes;
  recipe.dst_run_bytes = lengthen_dst_run(recipe, problem, 4096, 64);
  // Reading several lines of each row lets the hardware prefetch, but keeps more rows half written.
  recipe.panel_src_run_bytes = 4 * line_bytes;
  if (core::footprint(problem, recipe.tile, Side::dst).run_bytes < line_bytes &&
      l1_crowding(problem, choose_panel(recipe, problem), Side::dst) > 0)
    recipe.panel_src_run_bytes = line_bytes;
  recipe.block_bytes = target.caches.l1_bytes;
  return "Blocks follow the destination, because a store that misses costs more than a load.";
}

std::string block_for_rereading(Recipe &recipe, const Problem &problem, const Target &target) {
  recipe.panel_src_run_bytes = line_bytes;
  recipe.prefetch_src = true;
  recipe.dst_run_bytes = lengthen_dst_run(recipe, problem, 4096, 16);
  if (recipe.dst_run_bytes > 2 * interleave_bytes &&
      count_panel_rows(recipe, problem, Side::dst) <= 8) {
    recipe.block_bytes = 2 * target.caches.l1_bytes;
    return "Blocks follow the destination in long runs, which the hardware prefetches.";
  }
  recipe.prefetch_dst = true;
  recipe.block_bytes = target.caches.l1_bytes / 2;
  if (problem.accumulates()) {
    recipe.dst_run_bytes = 2 * line_bytes;
    recipe.block_walk = Side::src;
  } else {
    recipe.dst_run_bytes = interleave_bytes;
    recipe.panel_src_run_bytes = 2 * line_bytes;
  }
  return "Blocks are small, and fetch both sides of the next one into L1.";
}

std::string block_for_streaming(Recipe &recipe, const Problem &problem, const Target &target) {
  recipe.panel_src_run_bytes = line_bytes;
  recipe.prefetch_src = true;
  recipe.tile_walk = Side::dst;
  recipe.block_walk = Side::src;
  recipe.block_bytes =
      src_is_cached(problem, target) ? target.caches.l1_bytes : target.caches.l2_bytes / 8;
  // Each row of the source that a panel reads is a stream for the memory to serve.
  recipe.dst_run_bytes = interleave_bytes;
  recipe.dst_run_bytes = lengthen_dst_run(
      recipe, problem, 2048, std::max<int64_t>(2, count_panel_rows(recipe, problem, Side::src)));
  if (src_rows_collide(recipe, problem, target)) {
    recipe.dst_run_bytes /= 2;
    recipe.block_bytes = target.caches.l1_bytes / 2;
    return "Blocks are small, since the source's rows compete for one set of L2.";
  }
  if (recipe.dst_run_bytes == interleave_bytes && dst_rows_spread(recipe.tile, problem))
    recipe.dst_run_bytes /= 2;
  return describe_runs(recipe);
}

std::string block_for_staging(Recipe &recipe, const Problem &problem, const Target &target) {
  recipe.prefetch_src = true;
  recipe.block_walk = Side::dst;
  Recipe candidate = recipe;
  double least = INFINITY;
  const auto consider = [&] {
    const core::Schedule schedule = make_schedule(candidate, candidate, problem, target);
    if (schedule.stores != core::Schedule::Stores::staged)
      return;
    if (const double overhead = staging_overhead(schedule, problem, target); overhead < least) {
      least = overhead;
      recipe = candidate;
    }
  };
  for (const int64_t src_lines : {1, 4}) {
    candidate.panel_src_run_bytes = src_lines * line_bytes;
    for (const int64_t dst_lines : {2, 4, 8, 16, 48}) {
      candidate.dst_run_bytes = dst_lines * line_bytes;
      for (const int64_t part_of_l2 : {24, 8, 4}) {
        candidate.block_bytes = target.caches.l2_bytes / part_of_l2;
        consider();
      }
    }
  }
  return describe_runs(recipe);
}

bool prefers_staging(const PricedTile &priced, const Problem &problem, const Target &target) {
  const core::Box &tile = priced.proposal.tile;
  // Rows that are a large power of two apart all queue for the same part of the memory system.
  const core::Footprint rows = core::footprint(problem, tile, Side::dst);
  const bool dst_rows_collide =
      rows.row_count >= 8 && std::ranges::all_of(rows.row_loops, [&](size_t loop) {
        const core::Size pitch = problem.loops[loop].dst_stride_bytes;
        return pitch.is_constant() && pitch.factor >= 2048 &&
               std::has_single_bit<uint64_t>(pitch.factor);
      });
  // A streamed tile reads enough rows to fill a line, however few of them L1 can hold.
  const bool src_rows_overflow = priced.src_conflict_cycles > 0;
  return (dst_rows_collide || src_rows_overflow) &&
         !src_rows_collide({tile, interleave_bytes}, problem, target);
}

} // namespace reaxis::compiler

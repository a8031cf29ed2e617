#include "compiler/planner/blocking.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace reaxis::compiler {

namespace {

using core::Problem;
using core::Side;

constexpr int64_t line_bytes = core::cache_line_bytes;

int64_t count_panel_rows(const Recipe &recipe, const Problem &problem, Side side) {
  return core::bridged_footprint(problem, choose_panel(recipe, problem), side).row_count;
}

/// The longest run of the destination, up to `most_bytes`, that draws on at most `most_rows` rows
/// of the source. It is never so short as to leave slices idle.
int64_t lengthen_dst_run(Recipe recipe, const Problem &problem, const MachineModel &machine,
                         int64_t most_bytes, int64_t most_rows) {
  for (recipe.dst_run_bytes = most_bytes; recipe.dst_run_bytes > machine.interleave_bytes;
       recipe.dst_run_bytes /= 2)
    if (count_panel_rows(recipe, problem, Side::src) <= most_rows)
      break;
  return recipe.dst_run_bytes;
}

/// Whether the rows that a panel reads compete for one set of L2, so that few of them stay there.
bool src_rows_collide(const Recipe &recipe, const Problem &problem, const MachineModel &machine) {
  return core::rows_per_set(problem, choose_panel(recipe, problem), Side::src,
                            machine.l2_way_bytes()) > 2 * machine.l2_ways;
}

/// Whether the rows that a tile writes fall on different slices by themselves, so that runs can be
/// shorter and draw on fewer rows of the source.
bool dst_rows_spread(const core::Box &tile, const Problem &problem, const MachineModel &machine) {
  return std::ranges::any_of(
      core::bridged_footprint(problem, tile, Side::dst).row_loops, [&](size_t loop) {
        return problem.loops[loop].dst_stride_bytes.factor % machine.interleave_bytes != 0;
      });
}

/// How many times over the rows of `panel` overfill a set of L1, as a power of two. Half of each
/// set is left to everything else.
double l1_crowding(const Problem &problem, const MachineModel &machine, const core::Box &panel,
                   Side side) {
  const double rows = core::rows_per_set(problem, panel, side, machine.l1_way_bytes);
  return std::log2(std::max(1.0, 2 * rows / machine.l1_ways));
}

/// Stores that bypass the last level leave all of it to the source.
bool src_is_cached(const Problem &problem, const MachineModel &machine) {
  const core::Size count = problem.element_count();
  return count.is_constant() && core::estimate(count) * problem.src_element_bytes <
                                    machine.streamed_source_share * machine.last_level_bytes();
}

/// What the shape of a staged schedule adds to the time of each line, as a part of that time.
double staging_overhead(const core::Schedule &schedule, const Problem &problem,
                        const MachineModel &machine) {
  const auto run_lines = [&](const core::Box &box, Side side) {
    return static_cast<double>(core::bridged_footprint(problem, box, side).run_bytes) / line_bytes;
  };
  const auto rows = [&](Side side) {
    return static_cast<double>(core::bridged_footprint(problem, schedule.block, side).row_count);
  };
  const double row_lines = run_lines(schedule.panel, Side::dst);
  const double src_lines = run_lines(schedule.block, Side::src);

  const MachineModel::Staging &weights = machine.staging;
  const double incomplete_lines =
      weights.incomplete_line * line_bytes / core::find_stretch(problem, schedule).bytes;
  const double starting_reads =
      (src_is_cached(problem, machine) ? weights.cached_read_start : weights.memory_read_start) /
          src_lines +
      weights.doubled_read_rows * std::log2(rows(Side::src));
  const double flushing = weights.flushed_row / row_lines + weights.flushed_line * row_lines +
                          weights.all_slots * rows(Side::dst) / core::max_staged_rows;
  const bool slices_idle = row_lines * line_bytes < machine.interleave_bytes &&
                           !dst_rows_spread(schedule.panel, problem, machine);
  const double evictions = weights.filled_l2 * src_lines * line_bytes * rows(Side::src) /
                               machine.target.caches.l2_bytes +
                           weights.crowded_l1 *
                               l1_crowding(problem, machine, schedule.panel, Side::src) /
                               run_lines(schedule.panel, Side::src);
  return incomplete_lines + starting_reads + flushing + (slices_idle ? weights.idle_slices : 0) +
         evictions;
}

std::string describe_runs(const Recipe &recipe) {
  return core::concat("A block writes runs of about ", recipe.dst_run_bytes,
                      " bytes, and fetches the next block into L2 meanwhile.");
}

} // namespace

std::string block_for_cache(Recipe &recipe, const Problem &problem, const MachineModel &machine) {
  recipe.panel_src_run_bytes = line_bytes;
  recipe.dst_run_bytes =
      lengthen_dst_run(recipe, problem, machine, machine.cached_run_bytes, machine.cached_rows);
  // Reading several lines of each row lets the hardware prefetch, but keeps more rows half written.
  recipe.panel_src_run_bytes = 4 * line_bytes;
  if (core::bridged_footprint(problem, recipe.tile, Side::dst).run_bytes < line_bytes &&
      l1_crowding(problem, machine, choose_panel(recipe, problem), Side::dst) > 0)
    recipe.panel_src_run_bytes = line_bytes;
  recipe.block_bytes = machine.target.caches.l1_bytes;
  return "Blocks follow the destination, because a store that misses costs more than a load.";
}

std::string block_for_rereading(Recipe &recipe, const Problem &problem,
                                const MachineModel &machine) {
  recipe.panel_src_run_bytes = line_bytes;
  recipe.prefetch_src = true;
  recipe.dst_run_bytes =
      lengthen_dst_run(recipe, problem, machine, machine.cached_run_bytes, machine.reread_rows);
  if (recipe.dst_run_bytes > 2 * machine.interleave_bytes &&
      count_panel_rows(recipe, problem, Side::dst) <= machine.few_rows) {
    recipe.block_bytes = 2 * machine.target.caches.l1_bytes;
    return "Blocks follow the destination in long runs, which the hardware prefetches.";
  }
  recipe.prefetch_dst = true;
  recipe.block_bytes = machine.target.caches.l1_bytes / 2;
  if (problem.accumulates()) {
    recipe.dst_run_bytes = 2 * line_bytes;
    recipe.block_walk = Side::src;
  } else {
    recipe.dst_run_bytes = machine.interleave_bytes;
    recipe.panel_src_run_bytes = 2 * line_bytes;
  }
  return "Blocks are small, and fetch both sides of the next one into L1.";
}

std::string block_for_streaming(Recipe &recipe, const Problem &problem,
                                const MachineModel &machine) {
  recipe.panel_src_run_bytes = line_bytes;
  recipe.prefetch_src = true;
  recipe.tile_walk = Side::dst;
  recipe.block_walk = Side::src;
  recipe.block_bytes = src_is_cached(problem, machine) ? machine.target.caches.l1_bytes
                                                       : machine.target.caches.l2_bytes / 8;
  // Each row of the source that a panel reads is a stream for the memory to serve.
  recipe.dst_run_bytes = machine.interleave_bytes;
  recipe.dst_run_bytes =
      lengthen_dst_run(recipe, problem, machine, machine.streamed_run_bytes,
                       std::max<int64_t>(2, count_panel_rows(recipe, problem, Side::src)));
  if (src_rows_collide(recipe, problem, machine)) {
    recipe.dst_run_bytes /= 2;
    recipe.block_bytes = machine.target.caches.l1_bytes / 2;
    return "Blocks are small, since the source's rows compete for one set of L2.";
  }
  if (recipe.dst_run_bytes == machine.interleave_bytes &&
      dst_rows_spread(recipe.tile, problem, machine))
    recipe.dst_run_bytes /= 2;
  return describe_runs(recipe);
}

std::string block_for_staging(Recipe &recipe, const Problem &problem, const MachineModel &machine) {
  recipe.prefetch_src = true;
  recipe.block_walk = Side::dst;
  Recipe candidate = recipe;
  double least = INFINITY;
  const auto consider = [&] {
    const core::Schedule schedule = make_schedule(candidate, candidate, problem, machine.target);
    if (schedule.stores != core::Schedule::Stores::staged)
      return;
    if (const double overhead = staging_overhead(schedule, problem, machine); overhead < least) {
      least = overhead;
      recipe = candidate;
    }
  };
  for (const int64_t src_lines : {1, 4}) {
    candidate.panel_src_run_bytes = src_lines * line_bytes;
    for (const int64_t dst_lines : {2, 4, 8, 16, 48}) {
      candidate.dst_run_bytes = dst_lines * line_bytes;
      for (const int64_t part_of_l2 : {24, 8, 4}) {
        candidate.block_bytes = machine.target.caches.l2_bytes / part_of_l2;
        consider();
      }
    }
  }
  return describe_runs(recipe);
}

bool prefers_staging(const PricedTile &priced, const Problem &problem,
                     const MachineModel &machine) {
  const core::Box &tile = priced.proposal.tile;
  const core::Footprint rows = core::bridged_footprint(problem, tile, Side::dst);
  const bool dst_rows_collide =
      rows.row_count >= machine.few_rows && std::ranges::all_of(rows.row_loops, [&](size_t loop) {
        const core::Size pitch = problem.loops[loop].dst_stride_bytes;
        return pitch.is_constant() && pitch.factor >= machine.colliding_pitch_bytes &&
               std::has_single_bit<uint64_t>(pitch.factor);
      });
  // A streamed tile reads enough rows to fill a line, however few of them L1 can hold.
  const bool src_rows_overflow = priced.src_conflict_cycles > 0;
  return (dst_rows_collide || src_rows_overflow) &&
         !src_rows_collide({tile, machine.interleave_bytes}, problem, machine);
}

} // namespace reaxis::compiler

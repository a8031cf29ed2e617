#include "compiler/planner/recipe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reaxis::compiler {

namespace {

using core::Box;
using core::Problem;
using core::Side;
using Stores = core::Schedule::Stores;

/// A multiple of `step` near `wanted`, or the whole extent. It divides the extent if it can, which
/// keeps trip counts constant, and otherwise leaves a last part that is about as long as the
/// others.
int64_t choose_size(core::Size extent, int64_t wanted, int64_t step) {
  const int64_t steps = core::ceil_div(wanted, step);
  if (!extent.is_constant())
    return steps * step;
  if (extent.factor < 2 * steps * step - step / 2 &&
      extent.factor <= wanted + wanted / 2 + step / 2)
    return extent.factor;
  for (int64_t away = 0; away <= steps / 2; ++away)
    for (int64_t candidate : {steps + away, steps - away / 2})
      if (extent.factor % (candidate * step) == 0)
        return candidate * step;
  const int64_t parts = std::max<int64_t>(1, (extent.factor + wanted / 2) / wanted);
  return std::min(extent.factor, core::ceil_div(core::ceil_div(extent.factor, parts), step) * step);
}

/// Widens `box`, in multiples of `step`, until it reaches about `bytes` along `side`.
Box reach(Box box, const Box &step, const Problem &problem, Side side, int64_t bytes) {
  int64_t wanted = core::ceil_div(bytes, core::element_bytes(problem, side));
  for (size_t index : core::loops_by_stride(problem, side)) {
    const core::Size extent = problem.loops[index].extent;
    if (core::stride_bytes(problem.loops[index], side) == 0)
      continue;
    if (box[index] < wanted)
      box[index] = std::max(box[index], choose_size(extent, wanted, step[index]));
    if (extent != box[index] || 4 * box[index] >= 3 * wanted)
      break;
    wanted = core::ceil_div(wanted, box[index]);
  }
  return box;
}

/// Widens `box`, in multiples of itself and along the source first, until it holds about `bytes`.
Box fill(Box box, const Problem &problem, int64_t bytes) {
  const int64_t element = problem.widest_element_bytes();
  for (size_t index : core::loops_by_stride(problem, Side::src)) {
    const core::Size extent = problem.loops[index].extent;
    const double growth = static_cast<double>(bytes) / element / core::volume(box);
    if (growth < 1.5)
      break;
    if (extent != box[index]) {
      // Blocks that meet within a line of the source would both fetch it.
      const int64_t stride = problem.loops[index].src_stride_bytes.factor;
      const int64_t in_lines =
          std::lcm(box[index], core::cache_line_bytes / std::gcd(stride, core::cache_line_bytes));
      const int64_t wanted = std::llround(growth) * box[index];
      box[index] = choose_size(extent, wanted, 2 * in_lines <= wanted ? in_lines : box[index]);
    }
    if (extent != box[index])
      break;
  }
  return box;
}

/// Widens `box` to both 4-bit numbers of each byte that it reads.
Box take_both_halves(Box box, const Problem &problem) {
  const auto picks_half = [](const core::Loop &loop) {
    return loop.src_stride_bytes == 0 && loop.extent == 2 && !loop.repeats();
  };
  if (const auto loop = std::ranges::find_if(problem.loops, picks_half);
      loop != problem.loops.end())
    box[loop - problem.loops.begin()] = 2;
  return box;
}

core::LoopOrder walk(const Problem &problem, Side side) {
  core::LoopOrder order = core::loops_by_stride(problem, side);
  std::ranges::reverse(order);
  return order;
}

/// Lets a staged panel serve several steps of each loop that repeats it, where that fits.
core::Schedule share_among_repeats(core::Schedule schedule, const Problem &problem) {
  constexpr int64_t wanted_repeats = 8;
  for (size_t index = 0; index < problem.loops.size(); ++index) {
    if (!problem.loops[index].repeats() || schedule.panel[index] > 1)
      continue;
    for (int64_t wanted = wanted_repeats; wanted > 1; wanted /= 2) {
      core::Schedule wider = schedule;
      wider.panel[index] = choose_size(problem.loops[index].extent, wanted, 1);
      wider.block[index] = wider.panel[index];
      if (!core::find_flaw(wider, problem)) {
        schedule = std::move(wider);
        break;
      }
    }
  }
  return schedule;
}

core::Schedule follow(const Recipe &recipe, const Problem &problem, const core::Target &target) {
  core::Schedule schedule = core::scalar_schedule(problem);
  schedule.vector_bytes = recipe.vector_bytes > 0 ? recipe.vector_bytes : target.vector_bytes();
  schedule.tile = recipe.tile;
  schedule.panel = choose_panel(recipe, problem);
  schedule.block = take_both_halves(fill(schedule.panel, problem, recipe.block_bytes), problem);
  schedule.tile_order = walk(problem, recipe.tile_walk);
  schedule.panel_order = walk(problem, Side::src);
  schedule.block_order = walk(problem, recipe.block_walk);
  schedule.stores = problem.accumulates() ? Stores::cached : recipe.stores;
  if (problem.summed.empty() && !problem.halves &&
      core::volume(core::largest_box(problem, schedule, schedule.panel)) <=
          core::max_staged_panel_bytes / problem.src_element_bytes)
    schedule.loads = recipe.loads;
  if (schedule.loads == core::Schedule::Loads::direct && core::can_shift_grid(problem, schedule))
    schedule.grid = recipe.grid;
  schedule.prefetch_src = recipe.prefetch_src;
  schedule.prefetch_dst = recipe.prefetch_dst && schedule.stores == Stores::cached;
  return schedule.stores == Stores::staged ? share_among_repeats(std::move(schedule), problem)
                                           : schedule;
}

core::Schedule follow_within_limits(Recipe recipe, const Problem &problem,
                                    const core::Target &target) {
  for (;;) {
    core::Schedule schedule = follow(recipe, problem, target);
    if (schedule.stores == Stores::cached || !core::find_flaw(schedule, problem))
      return schedule;
    if (recipe.stores == Stores::streamed)
      recipe.stores = Stores::staged;
    else if (core::volume(schedule.block) > 4 * core::volume(schedule.panel))
      recipe.block_bytes /= 2;
    else if (recipe.dst_run_bytes > core::cache_line_bytes)
      recipe.dst_run_bytes /= 2;
    else
      recipe.stores = Stores::cached;
  }
}

} // namespace

Box choose_panel(const Recipe &recipe, const Problem &problem) {
  const Box along_dst = reach(recipe.tile, recipe.tile, problem, Side::dst, recipe.dst_run_bytes);
  return reach(along_dst, recipe.tile, problem, Side::src, recipe.panel_src_run_bytes);
}

core::Schedule make_schedule(const Recipe &recipe, const Recipe &otherwise, const Problem &problem,
                             const core::Target &target) {
  core::Schedule schedule = follow(recipe, problem, target);
  if (schedule.stores != Stores::streamed || !core::line_distances(problem, schedule))
    return follow_within_limits(recipe, problem, target);
  schedule.otherwise = {follow_within_limits(otherwise, problem, target)};
  return schedule;
}

} // namespace reaxis::compiler

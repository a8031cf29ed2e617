#include "runtime/core/kernel/schedule.h"

#include "runtime/core/kernel/target.h"
#include "runtime/core/support/error.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace reaxis::core {

namespace {

using Flaw = std::optional<std::string>;

/// Far above any useful size, and low enough that sums of sizes cannot overflow.
constexpr int64_t max_box_size = int64_t{1} << 48;

Flaw find_box_flaw(std::string_view name, const Box &box, const Box &inner,
                   const Schedule &schedule, const Problem &problem) {
  if (box.size() != problem.loops.size())
    return concat(name, " has ", box.size(), " sizes, but the problem has ", problem.loops.size(),
                  " loops");
  for (size_t index = 0; index < box.size(); ++index) {
    const Size extent = problem.loops[index].extent;
    const int64_t most = extent.is_constant() ? extent.factor : max_box_size;
    if (box[index] < inner[index] || box[index] > most)
      return concat(name, " size ", box[index], " of loop ", index,
                    " is out of range (valid: ", inner[index], " to ", most, ")");
    if (box[index] % schedule.tile[index] != 0 && extent != box[index])
      return concat(name, " size ", box[index], " of loop ", index,
                    " is neither the whole extent nor a multiple of the tile's ",
                    schedule.tile[index]);
  }
  return {};
}

Flaw find_order_flaw(std::string_view name, const LoopOrder &order, const Problem &problem) {
  if (std::ranges::is_permutation(order, loops_by_stride(problem, Side::dst)))
    return {};
  return concat(name, " must name each of the problem's ", problem.loops.size(),
                " loops once, counting from 0");
}

/// How many stretches the panels of one block write.
int64_t staged_row_count(const Problem &problem, const Schedule &schedule) {
  Box rows = largest_box(problem, schedule, schedule.block);
  for (size_t index : find_stretch(problem, schedule).loops)
    rows[index] = 1;
  return volume(rows);
}

Flaw find_staging_flaw(const Schedule &schedule, const Problem &problem) {
  Box panel = largest_box(problem, schedule, schedule.panel);
  for (size_t index : find_staged_repeats(problem, schedule))
    panel[index] = 1;
  const int64_t panel_elements = volume(panel);
  if (panel_elements > max_staged_panel_bytes / problem.dst_element_bytes())
    return concat("a panel of ", panel_elements, " elements is too large to stage (at most ",
                  max_staged_panel_bytes, " bytes); shrink it, or use stores(cached)");
  if (const int64_t rows = staged_row_count(problem, schedule); rows > max_staged_rows)
    return concat("a block of ", rows, " destination rows is too large to stage (at most ",
                  max_staged_rows, "); shrink it, or use stores(cached)");
  return {};
}

Flaw find_gathering_flaw(const Schedule &schedule, const Problem &problem) {
  if (schedule.loads == Schedule::Loads::direct)
    return {};
  if (!problem.summed.empty() || problem.halves)
    return "a point that reads several elements needs loads(direct)";
  if (schedule.grid == Schedule::Grid::shifted)
    return "loads(gathered) needs grid(fixed)";
  const int64_t panel_elements = volume(largest_box(problem, schedule, schedule.panel));
  if (panel_elements > max_staged_panel_bytes / problem.src_element_bytes)
    return concat("a panel of ", panel_elements, " elements is too large to gather (at most ",
                  max_staged_panel_bytes, " bytes); shrink it, or use loads(direct)");
  return {};
}

Flaw find_streaming_flaw(const Schedule &schedule, const Problem &problem) {
  if (!line_distances(problem, schedule))
    return "stores(streamed) needs tiles that write whole, aligned cache lines, which these never "
           "do; use stores(staged)";
  return {};
}

Flaw find_grid_flaw(const Schedule &schedule, const Problem &problem) {
  if (schedule.grid == Schedule::Grid::fixed)
    return {};
  if (schedule.stores == Schedule::Stores::staged)
    return "stores(staged) finds the destination's lines itself, so it needs grid(fixed)";
  if (schedule.has_seams() && !problem.is_pointwise())
    return "with operands, a sum or halves, stores(streamed) needs grid(fixed)";
  if (!can_shift_grid(problem, schedule))
    return "grid(shifted) needs a last loop that is contiguous in the destination, of a fixed "
           "extent; it must be longer than a cached tile, or like a streamed one be whole lines";
  return {};
}

Flaw find_fallback_flaw(const Schedule &schedule, const Problem &problem) {
  if (schedule.least_bytes < 0)
    return concat("least_bytes(", schedule.least_bytes, ") is negative");
  if (schedule.otherwise.size() != (schedule.is_conditional() ? 1 : 0))
    return "otherwise(...) goes with stores(streamed) or least_bytes(...), and only with those";
  const Flaw flaw =
      schedule.is_conditional() ? find_flaw(schedule.otherwise.front(), problem) : Flaw();
  return flaw ? Flaw("otherwise: " + *flaw) : flaw;
}

} // namespace

Schedule scalar_schedule(const Problem &problem) {
  Schedule schedule;
  schedule.tile = schedule.panel = schedule.block = Box(problem.loops.size(), 1);
  LoopOrder order(problem.loops.size());
  std::iota(order.begin(), order.end(), size_t{0});
  schedule.tile_order = schedule.panel_order = schedule.block_order = order;
  if (problem.accumulates())
    schedule.tails = Schedule::Tails::scalar;
  return schedule;
}

Box largest_box(const Problem &problem, const Schedule &schedule, const Box &size) {
  Box largest = size;
  if (schedule.tails == Schedule::Tails::scalar)
    return largest;
  for (size_t index = 0; index < size.size(); ++index) {
    const Size extent = problem.loops[index].extent;
    const int64_t tile = schedule.tile[index];
    if (extent.is_constant())
      largest[index] += std::min(extent.factor % tile, extent.factor - size[index]);
    else if (extent.factor % tile != 0)
      largest[index] += tile - 1;
  }
  return largest;
}

std::vector<size_t> find_staged_repeats(const Problem &problem, const Schedule &schedule) {
  if (schedule.stores != Schedule::Stores::staged)
    return {};
  std::vector<size_t> loops =
      footprint(problem, largest_box(problem, schedule, schedule.panel), Side::dst).row_loops;
  std::erase_if(loops, [&](size_t index) {
    return !problem.loops[index].repeats() || schedule.tile[index] > 1;
  });
  return loops;
}

Stretch find_stretch(const Problem &problem, const Schedule &schedule) {
  const Box panel = largest_box(problem, schedule, schedule.panel);
  const Box block = largest_box(problem, schedule, schedule.block);
  const auto depth = [&](size_t index) {
    return std::ranges::find(schedule.panel_order, index) - schedule.panel_order.begin();
  };
  // A loop carries on from those inside it if it steps only once they have run to their end.
  const auto waits_for = [&](size_t outer, size_t inner) {
    const Size extent = problem.loops[inner].extent;
    return block[outer] == 1 || extent == panel[inner] ||
           (extent == block[inner] && panel[outer] == 1 && depth(outer) < depth(inner));
  };

  Stretch stretch;
  Size bytes = problem.dst_element_bytes();
  for (size_t index : loops_by_stride(problem, Side::dst)) {
    const Loop &loop = problem.loops[index];
    if (loop.dst_stride_bytes != bytes ||
        !std::ranges::all_of(stretch.loops, [&](size_t inner) { return waits_for(index, inner); }))
      break;
    stretch.loops.push_back(index);
    bytes = bytes * loop.extent;
  }
  stretch.bytes = estimate(bytes);
  return stretch;
}

bool share_code(const Schedule &left, const Schedule &right) {
  const auto code = [](const Schedule &schedule) {
    return std::tie(schedule.vector_bytes, schedule.tile, schedule.tile_order, schedule.tails,
                    schedule.loads, schedule.stores, schedule.grid);
  };
  return code(left) == code(right) && (!left.uses_scratch() || left.panel == right.panel);
}

bool can_shift_grid(const Problem &problem, const Schedule &schedule) {
  if (problem.loops.empty() || schedule.stores == Schedule::Stores::staged)
    return false;
  const Loop &last = problem.loops.back();
  if (last.dst_stride_bytes != problem.dst_element_bytes() || !last.extent.is_constant())
    return false;
  if (schedule.stores == Schedule::Stores::cached)
    return last.extent.factor > schedule.tile.back();
  const int64_t line_elements = cache_line_bytes / problem.dst_element_bytes();
  return problem.is_pointwise() && cache_line_bytes % problem.dst_element_bytes() == 0 &&
         last.extent.factor % line_elements == 0 && schedule.tile.back() % line_elements == 0;
}

int64_t count_joined_rows(const Problem &problem, const Schedule &schedule) {
  if (problem.loops.size() < 2 || problem.symbol_count() > 0 ||
      schedule.tails != Schedule::Tails::overlap)
    return 0;
  const size_t last = problem.loops.size() - 1;
  const Loop &rows = problem.loops[last - 1];
  // Joining two parts of one run takes narrow moves, and is slower than staging.
  const std::vector<size_t> run = footprint(problem, schedule.tile, Side::src).run_loops;
  if (std::ranges::count(run, last) > 0 ||
      rows.dst_stride_bytes != problem.loops[last].extent * problem.dst_element_bytes())
    return 0;
  return (rows.extent.factor - 1) / schedule.tile[last - 1] * schedule.tile[last - 1];
}

int64_t dst_alignment_bytes(const Problem &problem, const Schedule &schedule) {
  if (schedule.stores != Schedule::Stores::streamed)
    return 1;
  return schedule.grid == Schedule::Grid::shifted ? problem.dst_element_bytes() : cache_line_bytes;
}

std::optional<std::vector<Size>> line_distances(const Problem &problem, const Schedule &schedule) {
  const Footprint tile = footprint(problem, schedule.tile, Side::dst);
  std::vector<Size> distances = {tile.run_bytes};
  for (size_t index = 0; index < problem.loops.size(); ++index) {
    const Loop &loop = problem.loops[index];
    if (std::ranges::find(tile.run_loops, index) == tile.run_loops.end())
      distances.push_back(loop.dst_stride_bytes);
    else if (index == tile.run_loops.back() && schedule.tails == Schedule::Tails::overlap)
      distances.push_back(loop.extent * loop.dst_stride_bytes);
  }
  std::erase_if(distances, [](Size distance) { return distance.factor % cache_line_bytes == 0; });
  if (std::ranges::any_of(distances, &Size::is_constant))
    return {};
  return distances;
}

Flaw find_flaw(const Schedule &schedule, const Problem &problem) {
  if (schedule.vector_bytes != 16 && schedule.vector_bytes != 32 && schedule.vector_bytes != 64)
    return concat("vector(", schedule.vector_bytes, ") is not a vector width (valid: 16, 32, 64)");

  const Box element(problem.loops.size(), 1);
  if (Flaw flaw = find_box_flaw("tile", schedule.tile, element, schedule, problem))
    return flaw;
  if (Flaw flaw = find_box_flaw("panel", schedule.panel, schedule.tile, schedule, problem))
    return flaw;
  if (Flaw flaw = find_box_flaw("block", schedule.block, schedule.panel, schedule, problem))
    return flaw;
  if (Flaw flaw = find_order_flaw("tile_order", schedule.tile_order, problem))
    return flaw;
  if (Flaw flaw = find_order_flaw("panel_order", schedule.panel_order, problem))
    return flaw;
  if (Flaw flaw = find_order_flaw("block_order", schedule.block_order, problem))
    return flaw;

  const int64_t widest = problem.widest_element_bytes();
  if (volume(schedule.tile) > max_tile_bytes / widest)
    return concat("a tile of ", volume(schedule.tile), " elements is too large to unroll (at most ",
                  max_tile_bytes, " bytes)");
  if (problem.accumulates() && schedule.tails == Schedule::Tails::overlap)
    return "overlapping tiles would accumulate twice, so this problem needs tails(scalar)";
  if (Flaw flaw = find_grid_flaw(schedule, problem))
    return flaw;
  if (Flaw flaw = find_gathering_flaw(schedule, problem))
    return flaw;
  if (Flaw flaw = find_fallback_flaw(schedule, problem))
    return flaw;
  if (schedule.stores == Schedule::Stores::cached)
    return {};
  if (problem.accumulates())
    return "an accumulating kernel reads its destination, so it needs stores(cached)";
  if (schedule.prefetch_dst)
    return "stores that bypass the cache cannot have prefetch(dst)";
  return schedule.stores == Schedule::Stores::staged ? find_staging_flaw(schedule, problem)
                                                     : find_streaming_flaw(schedule, problem);
}

} // namespace reaxis::core

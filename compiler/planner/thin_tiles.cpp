#include "compiler/planner/thin_tiles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reaxis::compiler {

namespace {

namespace shuffle = mlir::reaxis::shuffle;

/// Building a network takes far longer than a guess at it, so only the best few get one.
constexpr size_t most_networks = 5;
constexpr int64_t longest_thin_run_bytes = 7 * core::cache_line_bytes;

/// How many lines `tile` touches on `side`, on average over the places where it lies.
double count_lines(const core::Problem &problem, const core::Box &tile, core::Side side) {
  const core::Footprint shape = core::bridged_footprint(problem, tile, side);
  int64_t alignment = core::cache_line_bytes;
  for (size_t loop = 0; loop < tile.size(); ++loop) {
    const int64_t stride = core::stride_bytes(problem.loops[loop], side).factor;
    const int64_t extent = problem.loops[loop].extent.factor;
    if (std::ranges::count(shape.row_loops, loop) > 0)
      alignment = std::gcd(alignment, stride);
    else if (tile[loop] < extent)
      alignment = std::gcd(alignment, stride * std::gcd(tile[loop], extent));
  }
  const int64_t beyond = std::max<int64_t>(shape.run_bytes - alignment, 0);
  return shape.row_count * (1 + static_cast<double>(beyond) / core::cache_line_bytes);
}

double cycles_for_line(const core::Problem &problem, const MachineModel &machine,
                       const core::Box &tile, const shuffle::NetworkCost &cost) {
  const MachineModel::Thin &weights = machine.thin;
  double cycles = weights.load * cost.loads + weights.shuffle * cost.shuffles +
                  weights.store * cost.stores + machine.conversion_cycles * cost.conversions +
                  weights.loop + weights.src_line * count_lines(problem, tile, core::Side::src) +
                  weights.dst_line * count_lines(problem, tile, core::Side::dst);
  // The last tile of a loop steps back over its neighbour.
  for (size_t loop = 0; loop < tile.size(); ++loop) {
    const int64_t extent = problem.loops[loop].extent.factor;
    cycles *= static_cast<double>(core::ceil_div(extent, tile[loop]) * tile[loop]) / extent;
  }
  const int64_t rows = core::bridged_footprint(problem, tile, core::Side::dst).row_count;
  return cycles * core::cache_line_bytes / (core::volume(tile) * problem.dst_element_bytes()) +
         weights.doubled_dst_rows * std::log2(rows);
}

/// Each vector takes a shuffle for each doubling of the rows that it draws on.
shuffle::NetworkCost guess_cost(const core::Problem &problem, const core::Box &tile) {
  constexpr int64_t vector_bytes = 32;
  const auto count = [&](core::Side side) {
    const core::Footprint shape = core::bridged_footprint(problem, tile, side);
    return static_cast<int>(shape.row_count * core::ceil_div(shape.run_bytes, vector_bytes));
  };
  const int loads = count(core::Side::src), stores = count(core::Side::dst);
  const double rows =
      std::min<double>(loads, std::max<int64_t>(1, shuffle::laneBytes / problem.src_element_bytes));
  return {loads, std::max(stores * std::log2(rows), 0.5 * (loads - stores)), stores};
}

void rank(std::vector<PricedTile> &tiles) {
  std::ranges::sort(tiles, {}, [](const PricedTile &tile) {
    return std::tie(tile.cycles, tile.vector_bytes, tile.proposal.tile);
  });
}

std::vector<PricedTile> propose_thin_tiles(const core::Problem &problem,
                                           const MachineModel &machine) {
  const auto boxes = [&](core::Side side, int64_t least_bytes, int64_t most_bytes) {
    const int64_t element = core::element_bytes(problem, side);
    return contiguous_boxes(problem, side, least_bytes / element, most_bytes / element);
  };
  std::vector<core::Box> src_boxes = boxes(core::Side::src, 4, 2 * core::cache_line_bytes);
  src_boxes.emplace_back(problem.loops.size(), 1);
  std::vector<PricedTile> tiles;
  for (const core::Box &dst : boxes(core::Side::dst, 16, longest_thin_run_bytes)) {
    for (core::Box tile : src_boxes) {
      std::ranges::transform(tile, dst, tile.begin(), std::ranges::max);
      const auto is_known = [&](const PricedTile &other) { return other.proposal.tile == tile; };
      if (core::volume(tile) * problem.widest_element_bytes() <=
              machine.most_tile_vectors * std::min<int64_t>(48, machine.target.vector_bytes()) &&
          std::ranges::none_of(tiles, is_known))
        tiles.push_back(
            {{"thin", tile}, cycles_for_line(problem, machine, tile, guess_cost(problem, tile))});
    }
  }
  rank(tiles);
  tiles.resize(std::min(tiles.size(), most_networks));
  return tiles;
}

} // namespace

std::vector<PricedTile> rank_thin_tiles(const core::Problem &problem, const MachineModel &machine) {
  if (problem.symbol_count() > 0 || problem.accumulates())
    return {};
  std::vector<PricedTile> tiles;
  const int64_t widest = machine.target.vector_bytes();
  for (PricedTile tile : propose_thin_tiles(problem, machine)) {
    for (tile.vector_bytes = widest; tile.vector_bytes >= std::min<int64_t>(widest, 32);
         tile.vector_bytes /= 2) {
      const core::Box &box = tile.proposal.tile;
      const shuffle::NetworkCost cost = shuffle::countInstructions(
          shuffle::buildNetwork(problem, box, shuffle::Isa(machine.target, tile.vector_bytes)));
      tile.cycles = cycles_for_line(problem, machine, box, cost);
      tile.instructions = count_instructions(problem, cost);
      tiles.push_back(tile);
    }
  }
  if (!tiles.empty())
    keep_to_budget(tiles, machine);
  rank(tiles);
  return tiles;
}

} // namespace reaxis::compiler

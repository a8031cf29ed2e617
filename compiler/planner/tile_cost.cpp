#include "compiler/planner/tile_cost.h"

#include "dialects/Shuffle/Network.h"
#include "runtime/core/schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reaxis::compiler {

namespace {

namespace shuffle = mlir::reaxis::shuffle;

constexpr double line_bytes = core::cache_line_bytes;

// In cycles, of which only the proportions matter.
constexpr double loop_cycles = 2;       ///< To step to a tile and prefetch for it.
constexpr double spill_cycles = 1.3;    ///< For a register too many.
constexpr double src_line_cycles = 0.1; ///< To touch a line of the source.
constexpr double dst_line_cycles = 0.6; ///< Stores that change line do not combine.
constexpr double conflict_cycles = 2;   ///< To fetch a line again from L2.

constexpr double scalar_element_cycles = 2;
constexpr double instruction_cycles =
    0.01; ///< For each line: of two equal tiles, the shorter wins.

/// The lines that a tile touches in part, and that it evicts from L1 before its neighbours can use
/// the rest, because its rows are a multiple of a page apart and so compete for the ways of one
/// set.
double count_conflicts(const core::Problem &problem, const core::Box &tile,
                       const core::Footprint &shape, core::Side side) {
  constexpr int64_t set_period_bytes = 4096;
  constexpr int64_t ways = 8;
  if (shape.run_bytes >= core::cache_line_bytes)
    return 0;
  double rows_in_set = 1;
  for (size_t loop : shape.row_loops) {
    const int64_t stride = core::stride_bytes(problem.loops[loop], side).factor;
    if (stride != 0)
      rows_in_set *= std::max(1.0, static_cast<double>(tile[loop]) *
                                       std::gcd(stride, set_period_bytes) / set_period_bytes);
  }
  return rows_in_set > ways ? static_cast<double>(shape.row_count) : 0;
}

/// The work that tails add, as a multiple of that of the full tiles alone.
double tail_factor(const core::Problem &problem, const core::Box &tile, double tile_cycles) {
  double factor = 1;
  for (size_t loop = 0; loop < tile.size(); ++loop) {
    const core::Size size = problem.loops[loop].extent;
    const double extent = core::estimate(size);
    const auto step = static_cast<double>(tile[loop]);
    const double remainder = size.factor % tile[loop] == 0 ? 0
                             : size.is_constant()          ? std::fmod(extent, step)
                                                           : step / 2;
    if (remainder == 0)
      continue;
    if (problem.accumulates())
      factor *= 1 + remainder / extent * scalar_element_cycles * core::volume(tile) / tile_cycles;
    else
      factor *= 1 + (step - remainder) / extent;
  }
  return factor;
}

PricedTile price(const core::Problem &problem, const core::Target &target, TileProposal proposal) {
  const core::Box &tile = proposal.tile;
  const shuffle::Network network = shuffle::buildNetwork(
      problem, tile, {static_cast<int>(target.vector_bytes()), problem.accumulates()});
  const shuffle::NetworkCost cost = shuffle::countInstructions(network);
  const auto lines_touched = [](const core::Footprint &shape) {
    return shape.row_count * std::ceil(shape.run_bytes / line_bytes);
  };
  const double lines = core::volume(tile) * problem.dst_element_bytes() / line_bytes;

  const double cycles =
      cost.cycles() + loop_cycles +
      spill_cycles * std::max(0, cost.peakRegisters - target.vector_registers()) +
      src_line_cycles * lines_touched(network.src) + dst_line_cycles * lines_touched(network.dst) +
      conflict_cycles * count_conflicts(problem, tile, network.src, core::Side::src);
  const double dst_conflicts =
      conflict_cycles * count_conflicts(problem, tile, network.dst, core::Side::dst);
  const double size_penalty = instruction_cycles * (cost.loads + cost.shuffles + cost.stores);
  const double per_line = tail_factor(problem, tile, cycles) / lines;

  core::Schedule schedule = core::scalar_schedule(problem);
  schedule.tile = tile;
  return {std::move(proposal), cycles * per_line + size_penalty, dst_conflicts * per_line,
          core::line_distances(problem, schedule).has_value()};
}

} // namespace

std::vector<PricedTile> price_tiles(const core::Problem &problem, const core::Target &target) {
  std::vector<PricedTile> priced;
  for (TileProposal &proposal : propose_tiles(problem, target))
    priced.push_back(price(problem, target, std::move(proposal)));
  return priced;
}

} // namespace reaxis::compiler

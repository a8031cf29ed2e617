#include "compiler/planner/tile_cost.h"

#include "runtime/core/kernel/lower_epilogue.h"
#include "runtime/core/kernel/schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reaxis::compiler {

namespace {

namespace shuffle = mlir::reaxis::shuffle;

constexpr double bytes_in_line = core::cache_line_bytes;

/// Whether a tile's rows may evict one another from L1 before its neighbour fills their lines. A
/// pitch that is given at the call is often a power of two.
bool has_dst_conflicts(const core::Problem &problem, const core::Box &tile,
                       const core::Footprint &dst, const MachineModel &machine) {
  const bool pitch_is_known = std::ranges::all_of(dst.row_loops, [&](size_t loop) {
    return problem.loops[loop].dst_stride_bytes.is_constant();
  });
  const double rows = pitch_is_known
                          ? core::rows_per_set(problem, tile, core::Side::dst, machine.l1_way_bytes)
                          : static_cast<double>(dst.row_count);
  return dst.run_bytes < core::cache_line_bytes && rows >= machine.l1_ways;
}

/// How often a tile fetches a line of the source again, because its rows compete for one set of L1.
double count_src_refetches(const shuffle::Network &network, const MachineModel &machine) {
  if (!network.followsSource)
    return 0;
  const auto run_bytes = static_cast<double>(network.src.run_bytes);
  // One pack that reads too many rows loses them before the next pack comes back for more.
  const bool packs_conflict = network.sequences.front().inputCount > machine.l1_ways;
  const double bytes_per_fetch =
      std::min(run_bytes, packs_conflict ? machine.target.vector_bytes() : bytes_in_line);
  return network.src.row_count * run_bytes * (1 / bytes_per_fetch - 1 / bytes_in_line);
}

/// The work that tails add, as a multiple of that of the full tiles alone.
double tail_factor(const core::Problem &problem, const core::Box &tile, double tile_cycles,
                   const MachineModel &machine) {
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
      factor *=
          1 + remainder / extent * machine.scalar_element_cycles * core::volume(tile) / tile_cycles;
    else
      factor *= 1 + (step - remainder) / extent;
  }
  return factor;
}

/// Whether it goes to or from a float that CPUs have no instruction for.
bool is_spelt_out(const core::Primitive &primitive) {
  using enum core::Primitive::Kind;
  return (primitive.kind == pack && primitive.to.bytes == 1) ||
         (primitive.kind == unpack && primitive.from.bytes == 1) || primitive.kind == round_to_odd;
}

PricedTile price(const core::Problem &problem, const MachineModel &machine, TileProposal proposal) {
  const core::Box &tile = proposal.tile;
  const core::Target &target = machine.target;
  const shuffle::Network network =
      shuffle::buildNetwork(problem, tile, shuffle::Isa(target, target.vector_bytes()));
  const shuffle::NetworkCost cost = shuffle::countInstructions(network);
  const auto lines_touched = [](const core::Footprint &shape) {
    return shape.row_count * std::ceil(shape.run_bytes / bytes_in_line);
  };
  const double lines = core::volume(tile) * problem.dst_element_bytes() / bytes_in_line;

  const double cycles =
      machine.load_cycles * cost.loads + machine.shuffle_cycles * cost.shuffles +
      machine.store_cycles * cost.stores + machine.conversion_cycles * cost.conversions +
      (problem.accumulates() ? machine.accumulating_loop_cycles : machine.loop_cycles) +
      machine.spill_cycles * std::max(0, cost.peakRegisters - target.vector_registers()) +
      machine.src_line_cycles * lines_touched(network.src) +
      machine.dst_line_cycles * lines_touched(network.dst) +
      machine.conflict_cycles * count_src_refetches(network, machine);
  const double dst_conflicts = has_dst_conflicts(problem, tile, network.dst, machine)
                                   ? machine.conflict_cycles * network.dst.row_count
                                   : 0;
  const double size_penalty =
      machine.instruction_cycles * (cost.loads + cost.shuffles + cost.stores);
  const double tails = tail_factor(problem, tile, cycles, machine);
  const double per_line = tails / lines;

  core::Schedule schedule = core::scalar_schedule(problem);
  schedule.tile = tile;
  return {std::move(proposal),
          cycles * per_line + size_penalty,
          dst_conflicts * per_line,
          (tails - 1) * machine.memory_cycles,
          network.followsSource ? 2 * machine.conflict_cycles : 0,
          core::line_distances(problem, schedule).has_value(),
          count_instructions(problem, cost)};
}

} // namespace

double count_instructions(const core::Problem &problem, const shuffle::NetworkCost &cost) {
  double arithmetic = 0;
  if (problem.epilogue)
    for (const core::Primitive &primitive : core::lower_epilogue(*problem.epilogue))
      arithmetic += is_spelt_out(primitive) ? 12 : 1.5;
  return (problem.halves ? 2 : 1) * (cost.loads + cost.shuffles + cost.conversions * arithmetic) +
         cost.stores;
}

void keep_to_budget(std::vector<PricedTile> &tiles, const MachineModel &machine) {
  // A few elements at a time are short but slow, so they set no standard.
  double limit = INFINITY;
  const double least_cycles = std::ranges::min(tiles, {}, &PricedTile::cycles).cycles;
  for (const PricedTile &tile : tiles)
    if (tile.cycles <= 1.5 * least_cycles)
      limit = std::min(limit, tile.instructions);
  limit = std::max(limit, machine.most_tile_instructions);
  std::erase_if(tiles, [&](const PricedTile &tile) { return tile.instructions > limit; });
}

std::vector<PricedTile> price_tiles(const core::Problem &problem, const MachineModel &machine) {
  std::vector<PricedTile> priced;
  for (TileProposal &proposal : propose_tiles(problem, machine))
    priced.push_back(price(problem, machine, std::move(proposal)));
  keep_to_budget(priced, machine);
  return priced;
}

} // namespace reaxis::compiler

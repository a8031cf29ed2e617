#include "dialects/Shuffle/Network.h"

#include "dialects/Shuffle/Routes.h"

#include <algorithm>
#include <cmath>

namespace mlir::reaxis::shuffle {

namespace {

using enum core::Side;

/// No L1 that matters has fewer ways, or larger ones.
constexpr int64_t l1Ways = 8, l1WayBytes = 4096;

/// The footprints worth trying on one side: with its gaps bridged, unless they are nearly all of
/// it, and as it is.
std::vector<core::Footprint> listFootprints(const core::Problem &problem, const core::Box &tile,
                                            core::Side side, bool mayBridge) {
  constexpr int64_t mostSpread = 8;
  const core::Footprint exact = core::footprint(problem, tile, side);
  const core::Footprint bridged = core::bridged_footprint(problem, tile, side);
  if (mayBridge && bridged != exact &&
      bridged.run_bytes * bridged.row_count <= mostSpread * exact.run_bytes * exact.row_count)
    return {bridged, exact};
  return {exact};
}

/// Tries networks for one tile, and keeps the lightest.
class Search {
public:
  Search(const core::Problem &problem, const core::Box &tile, const Isa &isa, Stores stores)
      : problem(problem), tile(tile), stores(stores), best{isa} {}

  void tryFootprints(const core::Footprint &from, const core::Footprint &to) {
    const Network empty = start(from, to);
    const Routes routes(problem, tile, empty);
    const Isa &isa = empty.isa;
    const bool hasDstGaps = to != core::footprint(problem, tile, dst);
    if (!hasDstGaps)
      tryCuts(empty, routes, laneBytes, laneBytes, /*whole=*/false);
    if (isa.kind != Isa::Kind::sse && core::volume(tile) > 1)
      tryCuts(empty, routes, isa.vectorBytes, isa.vectorBytes, /*whole=*/true);
    if (isa.kind != Isa::Kind::neon || empty.convertsFirst)
      return;
    for (int channels = 2; channels <= 4; ++channels) {
      if (std::ranges::count(routes.src.pitches, channels) > 0)
        tryCuts(empty, routes, channels * laneBytes, laneBytes, /*whole=*/true);
      if (std::ranges::count(routes.dst.pitches, channels) > 0 && !empty.hasArithmetic &&
          stores == Stores::any)
        tryCuts(empty, routes, laneBytes, channels * laneBytes, /*whole=*/true);
    }
  }

  Network finish() { return std::move(best); }

private:
  Network start(const core::Footprint &from, const core::Footprint &to) const {
    const auto srcBytes = static_cast<int>(problem.src_element_bytes);
    const auto dstBytes = static_cast<int>(problem.dst_element_bytes());
    // Gaps would be converted too, and a sum is of what the destination holds.
    const bool narrows = dstBytes < srcBytes * (problem.halves ? 2 : 1);
    const bool convertsFirst =
        narrows && !problem.accumulates() && from == core::footprint(problem, tile, src);
    const int unitBytes = convertsFirst ? dstBytes : std::min(srcBytes, 8);
    const int unitsPerElement = convertsFirst ? 1 : srcBytes / unitBytes;
    return {.isa = best.isa,
            .unitBytes = unitBytes,
            .srcUnitBytes = srcBytes / unitsPerElement,
            .dstUnitBytes = dstBytes / unitsPerElement,
            .convertsFirst = convertsFirst,
            .hasArithmetic = problem.epilogue.has_value(),
            .src = from,
            .dst = to,
            .followsSource = core::rows_per_set(problem, tile, src, l1WayBytes) > l1Ways};
  }

  /// With pieces of at most so many bytes on either side.
  void tryCuts(const Network &empty, const Routes &routes, int srcBytes, int dstBytes, bool whole) {
    const int srcLength = srcBytes / empty.unitBytes, dstLength = dstBytes / empty.unitBytes;
    for (const int srcCell : Cutter::listCells(routes.src, srcLength)) {
      const Cutter from(routes.src, srcCell, srcLength, /*overlaps=*/true);
      for (const int dstCell : Cutter::listCells(routes.dst, dstLength)) {
        if (stores == Stores::whole && dstCell != routes.dst.units)
          continue;
        const Cutter to(routes.dst, dstCell, dstLength,
                        stores == Stores::any && !problem.accumulates());
        Network network = empty;
        network.valueBytes = std::max(srcBytes, dstBytes);
        if (!whole)
          connectByLanes(network, routes, from, to);
        else if (!connectWhole(network, routes, from, to, leastWeight))
          continue;
        if (const double weight = countInstructions(network).weight(); weight < leastWeight) {
          leastWeight = weight;
          best = std::move(network);
        }
      }
    }
  }

  const core::Problem &problem;
  const core::Box &tile;
  Stores stores;
  Network best;
  double leastWeight = INFINITY;
};

} // namespace

bool areConsecutive(const std::vector<Piece> &pieces, int unitsPerLane) {
  for (size_t next = 1; next < pieces.size(); ++next)
    if (!pieces[next - 1].precedes(pieces[next]) || pieces[next - 1].count != unitsPerLane ||
        pieces[next].count != unitsPerLane)
      return false;
  return true;
}

Network buildNetwork(const core::Problem &problem, const core::Box &tile, const Isa &isa,
                     Stores stores) {
  Search search(problem, tile, isa, stores);
  for (const core::Footprint &from : listFootprints(problem, tile, src, true))
    for (const core::Footprint &to :
         listFootprints(problem, tile, dst, isa.hasMasks() && stores == Stores::any))
      search.tryFootprints(from, to);
  return search.finish();
}

} // namespace mlir::reaxis::shuffle

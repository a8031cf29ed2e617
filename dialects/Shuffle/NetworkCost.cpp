#include "dialects/Shuffle/Network.h"

#include <algorithm>
#include <bit>
#include <set>

namespace mlir::reaxis::shuffle {

namespace {

/// An access of 12 bytes, say, is one of 8 and one of 4.
int countAccesses(const Piece &piece, const Network &network) {
  return std::popcount(static_cast<unsigned>(piece.count * network.unitBytes));
}

void countLoads(const std::vector<Piece> &lanes, const Network &network, NetworkCost &cost) {
  const int accesses = countAccesses(lanes.front(), network);
  if (lanes.size() > 1 && areConsecutive(lanes, network.unitsPerLane())) {
    ++cost.loads;
    return;
  }
  const int laneCount = std::ssize(lanes);
  cost.loads += laneCount * accesses;
  // A full lane is inserted straight from memory, which needs no shuffle unit.
  if (lanes.front().count < network.unitsPerLane())
    cost.shuffles += laneCount * accesses - 1;
}

void countStore(const Store &store, const Network &network, NetworkCost &cost) {
  const int accesses = countAccesses(store.piece, network);
  cost.stores += accesses;
  cost.shuffles += accesses - 1;

  if (store.lanes.size() > 1 && store.unitsFromEach < network.unitsPerLane()) {
    ++cost.shuffles;
    return;
  }
  const OutputLane &first = store.lanes.front();
  for (int lane = 0; lane < std::ssize(store.lanes); ++lane) {
    const OutputLane &source = store.lanes[lane];
    const bool inPlace =
        source.pack == first.pack && source.output == first.output && source.lane == lane;
    cost.shuffles += !inPlace && (lane > 0 || store.lanes.size() == 1);
  }
}

} // namespace

NetworkCost countInstructions(const Network &network) {
  NetworkCost cost;
  std::set<std::vector<Piece>> loaded;
  for (const Pack &pack : network.packs) {
    cost.shuffles += network.sequences[pack.sequence].instructions;
    for (const std::vector<Piece> &lanes : pack.inputs)
      if (loaded.insert(lanes).second)
        countLoads(lanes, network, cost);
  }

  // An output occupies a register from when its pack is first needed until its last store.
  std::vector<bool> started(network.packs.size());
  std::vector<int> sequencePeaks(network.sequences.size());
  std::ranges::transform(network.sequences, sequencePeaks.begin(), peakLiveValues);
  double waiting = 0;
  if (network.followsSource)
    for (const Pack &pack : std::span(network.packs).first(network.packs.size() * 3 / 4))
      cost.peakRegisters += std::ssize(network.sequences[pack.sequence].outputs);
  for (const Store &store : network.stores) {
    countStore(store, network, cost);
    for (const OutputLane &source : store.lanes) {
      const Pack &pack = network.packs[source.pack];
      if (!started[source.pack]) {
        started[source.pack] = true;
        cost.peakRegisters =
            std::max(cost.peakRegisters, static_cast<int>(waiting) + sequencePeaks[pack.sequence]);
        waiting += std::ssize(network.sequences[pack.sequence].outputs);
      }
      waiting -= 1.0 / pack.laneCount();
    }
  }
  return cost;
}

} // namespace mlir::reaxis::shuffle

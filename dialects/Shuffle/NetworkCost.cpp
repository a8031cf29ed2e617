#include "dialects/Shuffle/Network.h"

#include <algorithm>
#include <set>

namespace mlir::reaxis::shuffle {

namespace {

/// The most values that are live at once, if inputs are loaded when first needed.
int peakLiveValues(const Sequence &sequence) {
  const int steps = std::ssize(sequence.shuffles);
  std::vector<int> born(sequence.inputCount + steps, steps);
  std::vector<int> dies(born.size(), 0);
  for (int step = 0; step < steps; ++step) {
    born[sequence.inputCount + step] = step;
    for (int operand : {sequence.shuffles[step].left, sequence.shuffles[step].right}) {
      born[operand] = std::min(born[operand], step);
      dies[operand] = step;
    }
  }
  std::vector<int> changes(steps + 1);
  for (size_t value = 0; value < born.size(); ++value) {
    ++changes[born[value]];
    --changes[std::max(born[value], dies[value])];
  }
  int live = 1, peak = 1;
  for (const int change : changes)
    peak = std::max(peak, live += change);
  return peak;
}

int countVectors(int bytes, const Network &network) {
  return static_cast<int>(core::ceil_div(bytes, network.isa.vectorBytes));
}

void countLoads(const std::vector<Piece> &lanes, const Network &network, NetworkCost &cost) {
  const int laneCount = std::ssize(lanes);
  const int bytes = lanes.front().count * network.srcUnitBytes;
  if (network.convertsFirst)
    cost.conversions +=
        countVectors(laneCount * network.valueUnits() * network.srcUnitBytes, network);
  if (laneCount > 1 && areConsecutive(lanes, network.valueUnits())) {
    cost.loads += countVectors(laneCount * bytes, network);
    return;
  }
  const int accesses = network.isa.countAccesses(bytes);
  cost.loads += laneCount * accesses;
  // A full lane is inserted straight from memory, which needs no shuffle unit.
  if (lanes.front().count < network.valueUnits())
    cost.shuffles += laneCount * accesses - 1;
}

void countStore(const Store &store, const Network &network, NetworkCost &cost) {
  const int bytes = store.piece.count * network.dstUnitBytes;
  const int accesses =
      store.mask.empty() ? network.isa.countAccesses(bytes) : countVectors(bytes, network);
  // Lanes that have been closed up make a wide store that seldom falls within one line or bank.
  const bool straddles = store.lanes.size() > 1 && store.unitsFromEach < network.valueUnits();
  cost.stores += accesses + (straddles ? 1 : 0);
  cost.shuffles += accesses - (network.valueBytes > network.isa.vectorBytes ? accesses : 1);
  if (network.hasArithmetic && !network.convertsFirst)
    cost.conversions += countVectors(
        store.piece.count * std::max(network.unitBytes, network.dstUnitBytes), network);

  // One shuffle across lanes takes them from two values, or closes up short ones.
  std::set<std::pair<int, int>> values;
  bool isInPlace = store.lanes.size() == 1 || store.unitsFromEach == network.valueUnits();
  for (int lane = 0; lane < std::ssize(store.lanes); ++lane) {
    values.emplace(store.lanes[lane].pack, store.lanes[lane].output);
    isInPlace &= store.lanes[lane].lane == lane;
  }
  cost.shuffles += std::max<int>(std::ssize(values) - 1, isInPlace ? 0 : 1) *
                   Isa::priceWidth(std::ssize(store.lanes) * laneBytes);
}

} // namespace

NetworkCost countInstructions(const Network &network) {
  NetworkCost cost;
  std::set<std::vector<Piece>> loaded;
  for (const Pack &pack : network.packs) {
    cost.shuffles += network.sequences[pack.sequence].price *
                     Isa::priceWidth(int64_t{pack.laneCount()} * laneBytes);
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

// Turns a tile into loads, shuffles and stores.
//
// With its shape known, any small box of a nest is a constant permutation of a few registers, so
// one mechanism serves transposes, reversals, interleaved channels, odd elements and tiles that
// span many axes:
//
//  1. Cut each side's runs into pieces of at most one 128-bit lane. The source's may hold gaps.
//  2. Group the destination's pieces by the set of source pieces that they draw on.
//  3. Find a LaneSequence for each distinct pattern among the groups.
//  4. Pack groups of one pattern into the lanes of full vectors.
//  5. Join pieces that are neighbours in the destination into full stores.

#pragma once

#include "dialects/Shuffle/LaneSequence.h"
#include "runtime/core/kernel/footprint.h"

namespace mlir::reaxis {
namespace core = ::reaxis::core;
} // namespace mlir::reaxis

namespace mlir::reaxis::shuffle {

/// Consecutive units of one run. Rows, and units within them, count from the lowest address.
struct Piece {
  int row = 0;
  int offset = 0;
  int count = 0;

  bool precedes(const Piece &next) const {
    return row == next.row && offset + count == next.offset;
  }
  friend auto operator<=>(const Piece &, const Piece &) = default;
};

/// One LaneSequence, run on several lanes at once.
struct Pack {
  int sequence = 0;
  std::vector<std::vector<Piece>> inputs; ///< By input of the sequence, then by lane.

  int laneCount() const { return std::ssize(inputs.front()); }
};

struct OutputLane {
  int pack = 0;
  int output = 0;
  int lane = 0;
};

/// Writes the first `unitsFromEach` units of each of `lanes`, end to end. If `piece` is longer, later
/// stores overwrite the rest.
struct Store {
  Piece piece;
  int unitsFromEach = 0;
  std::vector<OutputLane> lanes;
};

struct Network {
  int unitBytes = 1; ///< A source element, or half of one of 16 bytes.
  core::Footprint src;
  core::Footprint dst;
  /// Whether the packs run in their order, which finishes with each row of the source before it
  /// goes on. That is for rows which would evict one another from L1. Otherwise a pack runs when a
  /// store needs it, which keeps fewer values live.
  bool followsSource = false;
  std::vector<LaneSequence> sequences;
  std::vector<Pack> packs;
  std::vector<Store> stores; ///< By rising address, which is the order in which they must happen.

  int unitsPerLane() const { return laneBytes / unitBytes; }
};

struct NetworkOptions {
  int vectorBytes = laneBytes;
  /// Writes each byte once. Otherwise a store may overlap its neighbour, or run into the next one's
  /// bytes before that overwrites them. No access leaves the tile's runs either way.
  bool exactStores = false;
  /// Cuts the destination only at multiples of a lane, as non-temporal stores need.
  bool wholeStores = false;
};

/// The network for the box `tile` of `problem`.
Network buildNetwork(const core::Problem &problem, const core::Box &tile, NetworkOptions options);

/// Instructions of each kind that a network takes, not counting arithmetic on the elements.
struct NetworkCost {
  int loads = 0;
  int shuffles = 0;
  int stores = 0;
  int peakRegisters = 0;
};

NetworkCost countInstructions(const Network &network);

/// Whether `pieces` follow one another in memory, so that one access serves them all.
bool areConsecutive(const std::vector<Piece> &pieces, int unitsPerLane);

} // namespace mlir::reaxis::shuffle

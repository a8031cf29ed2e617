// Turns a tile into loads, shuffles and stores.
//
// With its shape known, any small box of a nest is a constant permutation of a few registers, so
// one mechanism serves transposes, reversals, interleaved channels, odd elements and tiles that
// span many axes. Each side's runs are cut into pieces, and the pieces are connected either by
// lanes, as every ISA can, or as whole vectors. The cheapest of the ways to do both wins.

#pragma once

#include "dialects/Shuffle/Sequence.h"
#include "runtime/core/kernel/footprint.h"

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

/// One Sequence, run on several lanes at once. A whole vector counts as one lane.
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

/// Writes the first `unitsFromEach` units of each of `lanes`, end to end. If `piece` is longer,
/// later stores overwrite the rest.
struct Store {
  Piece piece;
  int unitsFromEach = 0;
  std::vector<OutputLane> lanes;
  std::vector<bool> mask; ///< If the piece has gaps: which of its units are written.
};

struct Network {
  Isa isa;
  /// What shuffles move: an element, or half of one of 16 bytes.
  int unitBytes = 1;
  int srcUnitBytes = 1, dstUnitBytes = 1; ///< What that is in memory.
  /// Arithmetic that narrows, or joins halves, comes before the shuffles, which then move less.
  bool convertsFirst = false;
  bool hasArithmetic = false;
  int valueBytes = laneBytes; ///< Of the values of a Sequence.
  core::Footprint src;
  core::Footprint dst;
  /// Whether the packs run in their order, which finishes with each row of the source before it
  /// goes on. That is for rows which would evict one another from L1. Otherwise a pack runs when a
  /// store needs it, which keeps fewer values live.
  bool followsSource = false;
  std::vector<Sequence> sequences;
  std::vector<Pack> packs;
  std::vector<Store> stores; ///< By rising address, which is the order in which they must happen.

  int valueUnits() const { return valueBytes / unitBytes; }
};

/// How a tile may write. Either way no access reaches past the ends of the tile's runs.
enum class Stores {
  /// A store may overlap its neighbour, or run into its bytes before that overwrites them. An
  /// accumulating tile still writes each byte once.
  any,
  /// Each byte once, in whole vectors, as non-temporal stores need.
  whole,
};

/// The network for the box `tile` of `problem`.
Network buildNetwork(const core::Problem &problem, const core::Box &tile, const Isa &isa,
                     Stores stores = Stores::any);

/// Instructions of each kind that a network takes.
struct NetworkCost {
  int loads = 0;
  double shuffles = 0; ///< In the units of Isa::priceShuffle.
  int stores = 0;
  int conversions = 0; ///< Vectors that go through the arithmetic.
  int peakRegisters = 0;

  /// Cores issue about two loads, two shuffles and one vector store at a time.
  double weight() const { return 0.4 * loads + 0.5 * shuffles + 0.9 * stores + 1.5 * conversions; }
};

NetworkCost countInstructions(const Network &network);

/// Whether `pieces` follow one another in memory, so that one access serves them all.
bool areConsecutive(const std::vector<Piece> &pieces, int unitsPerLane);

} // namespace mlir::reaxis::shuffle

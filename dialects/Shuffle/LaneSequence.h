// Finds the shuffles that turn a few 128-bit lanes into a few others.
//
// Every ISA shuffles cheaply within 128 bits and dearly across them, so networks are built for one
// lane. A wider vector runs several copies of the same network side by side.

#pragma once

#include <vector>

namespace mlir::reaxis::shuffle {

inline constexpr int laneBytes = 16;

/// What a lane holds: for each of its units, `input * unitsPerLane + position`, or `anyUnit`.
using Layout = std::vector<int>;
inline constexpr int anyUnit = -1;

/// Picks units from two values, as `vector.shuffle` does.
struct LaneShuffle {
  int left = 0;
  int right = 0;
  std::vector<int> mask;
};

/// Values are numbered with the inputs first, then the result of each shuffle.
struct LaneSequence {
  int inputCount = 0;
  std::vector<LaneShuffle> shuffles;
  std::vector<int> outputs; ///< The value that holds each of the wanted layouts.
  int instructions = 0;     ///< An estimate: an irregular shuffle takes several.
};

/// The cheapest sequence that we know for `outputs`, each of which draws on every input.
LaneSequence synthesise(const std::vector<Layout> &outputs, int inputCount, int unitBytes);

/// The most values that are live at once, if inputs are loaded when first needed.
int peakLiveValues(const LaneSequence &sequence);

} // namespace mlir::reaxis::shuffle

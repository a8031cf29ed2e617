// Shuffles that turn a few vectors of one length into a few others.

#pragma once

#include "dialects/Shuffle/Isa.h"

#include <vector>

namespace mlir::reaxis::shuffle {

/// What a vector holds: for each of its units, `input * length + position`, or `anyUnit`.
using Layout = std::vector<int>;

/// Picks units from two values, as `vector.shuffle` does.
struct Shuffle {
  int left = 0;
  int right = 0;
  std::vector<int> mask;
};

/// Values are numbered with the inputs first, then the result of each shuffle.
struct Sequence {
  int inputCount = 0;
  std::vector<Shuffle> shuffles;
  std::vector<int> outputs; ///< The value that holds each of the wanted layouts.
  double price = 0;         ///< In the units of Isa::priceShuffle.
};

/// The cheapest sequence that we know for `outputs`, which are single lanes that each draw on every
/// input.
Sequence synthesiseInLane(const std::vector<Layout> &outputs, int inputCount, int unitBytes,
                          const Isa &isa);

/// The most outputs that `synthesiseByMerging` takes.
inline constexpr size_t mostMergedOutputs = 128;

/// The same for any outputs, where one instruction can pick from anywhere in two vectors. Each
/// input holds as many units as `inputLengths` says.
Sequence synthesiseByMerging(const std::vector<Layout> &outputs, std::span<const int> inputLengths,
                             int unitBytes, const Isa &isa);

} // namespace mlir::reaxis::shuffle

// Reads the operands of a tile's arithmetic, in the order of the elements that they meet.
//
// Which point of the tile each lane holds is known, and so is where its operand lies. So a value
// for the whole vector is one broadcast, one for each lane is one load, and the three means of an
// RGB pixel are a load and a shuffle.

#pragma once

#include "dialects/Buffer/Emitter.h"
#include "dialects/Shuffle/Network.h"

#include <map>

namespace mlir::reaxis {

/// From the lowest byte of a loop to its step `index`.
inline core::Size distanceTo(int64_t index, int64_t extent, core::Size stride) {
  return stride * (stride.factor < 0 ? index - (extent - 1) : index);
}

class OperandReader {
public:
  /// `copy` is one tile of `problem`. Its arithmetic sees elements as they lie on `side`, in
  /// `shape`.
  OperandReader(Emitter &emitter, CopyOp copy, const core::Problem &problem, core::Side side,
                core::Footprint shape);

  /// Some bytes of one row of that side, in a vector of at least as many.
  struct Stretch {
    int64_t row, offsetBytes, lengthBytes, vectorBytes;
  };

  /// For each number in `stretches`, end to end, the value that it meets in one of the halves.
  Value read(int operand, ArrayRef<Stretch> stretches, int half);
  /// Whether they all meet the same value.
  bool isUniform(int operand, ArrayRef<Stretch> stretches, int half) const;

private:
  /// From the operand's lowest byte: Sizes that hold symbols, and a constant.
  using Distance = std::pair<std::vector<core::Size>, int64_t>;
  using Lanes = std::vector<std::optional<Distance>>;

  std::optional<core::Box> findPoint(int64_t row, int64_t offsetBytes) const;
  Distance locate(int operand, const core::Box &point, int half) const;
  Lanes locate(int operand, ArrayRef<Stretch> stretches, int half) const;
  Value gather(int operand, Lanes lanes);
  Operation *placeLoad(ValueRange place) const;

  Emitter &emitter;
  CopyOp copy;
  const core::Problem &problem;
  core::Side side;
  core::Footprint shape;
  /// The loops around the copy that have no other effect, from the inside out.
  SmallVector<Operation *> ownLoops;
  std::map<std::pair<int, Lanes>, Value> gathered;
};

} // namespace mlir::reaxis

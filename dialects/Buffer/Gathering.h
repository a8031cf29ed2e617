// Reads a source whose rows would evict one another from L1.
//
// A tile reads a little of each of many rows, and at a pitch near a large power of two those all
// fall in one set. So a panel goes in two phases. The first copies it to scratch memory, finishing
// with each row before it starts on the next, and in the second the tiles read that.

#pragma once

#include "dialects/Buffer/Walker.h"

namespace mlir::reaxis {

class Gatherer {
public:
  /// Reserves the scratch memory.
  Gatherer(const Walker &walker, const core::Schedule &schedule, Value src);

  /// Where tiles read in place of the source. Each stride has the sign of the source's.
  Value buffer() const { return scratch; }
  ArrayRef<core::Size> stridesBytes() const { return strides; }

  /// Copies `panel`, and returns the offset of its first point in `buffer`.
  Index gather(const Part &panel) const;

private:
  const Walker &walker;
  Value src;
  core::Footprint shape; ///< Of the largest panel.
  SmallVector<core::Size> strides;
  Value scratch;
};

} // namespace mlir::reaxis

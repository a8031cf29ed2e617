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
  /// Reserves scratch memory for `box`.
  Gatherer(const Walker &walker, const core::Box &box, Value src);

  /// Where tiles read in place of the source. Each stride has the sign of the source's.
  Value buffer() const { return scratch; }
  ArrayRef<core::Size> stridesBytes() const { return strides; }

  /// Where the first point of `part` goes in `buffer`, if it is to have that to itself.
  Index firstPoint(const Part &part) const;
  /// Copies `part`, with its first point at the offset `at` of `buffer`.
  void gather(const Part &part, Index at) const;

private:
  Index reach(const Part &part, size_t loop) const;
  void copyRow(const Part &row, Index length) const;

  const Walker &walker;
  Value src;
  core::Footprint shape;
  SmallVector<core::Size> strides;
  Value scratch;
};

} // namespace mlir::reaxis

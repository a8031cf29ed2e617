// Fetches the next block while this one is moved.
//
// Tiles visit memory in an order that hardware prefetchers cannot follow. So each tile also asks
// for a share of the next block's lines. Those go by rising address in a few streams at once, which
// keeps more reads in flight than one stream does.

#pragma once

#include "dialects/Buffer/Nest.h"

namespace mlir::reaxis {

/// The lines of a block as a grid, of which each tile asks for one box, its share.
struct LineGrid {
  struct Axis {
    int64_t count = 1;
    core::Size strideBytes;
    int64_t share = 1;

    int64_t shareCount() const { return core::ceil_div(count, share); }
  };

  SmallVector<Axis> axes; ///< In the order in which they advance.
  int64_t spanBytes = 0;  ///< Of each contiguous part of the block.

  int64_t shareCount() const;
  int64_t linesPerShare() const;
  /// Then its lines are the first axis, and advance before the streams do.
  bool hasShortSpan() const { return spanBytes <= 4 * core::cache_line_bytes; }
};

class Prefetcher {
public:
  Prefetcher(const Nest &nest, core::Side side, Value buffer);

  /// Emits the share of the `tileNumber`th tile, in a block whose successor's lowest byte is at
  /// `nextOffset`.
  void emitShare(Index nextOffset, Index tileNumber) const;

private:
  Emitter &emitter;
  Value buffer;
  LineGrid grid;
  int64_t tileCount = 1; ///< In a block.
};

} // namespace mlir::reaxis

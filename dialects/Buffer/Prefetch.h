// Fetches the next block while this one is moved.
//
// Tiles visit memory in an order that hardware prefetchers cannot follow. So each tile also asks
// for a share of the next block's lines. Those go by rising address in a few streams at once, which
// keeps more reads in flight than one stream does.

#pragma once

#include "dialects/Buffer/Nest.h"

namespace mlir::reaxis {

class Prefetcher {
public:
  Prefetcher(const Nest &nest, core::Side side, Value buffer);

  /// Emits the share of the `tileNumber`th tile, in a block whose successor's lowest byte is at
  /// `nextOffset`.
  void emitShare(Index nextOffset, Index tileNumber) const;

private:
  /// The lines of a block form a grid, and a share is a box of it.
  struct Axis {
    int64_t count = 1;
    Index strideBytes;
    int64_t share = 1;

    int64_t shareCount() const { return (count + share - 1) / share; }
  };

  void splitIntoStreams();
  void divideAmong(int64_t tileCount);
  int64_t shareCount() const;

  Emitter &emitter;
  Value buffer;
  SmallVector<Axis> axes;   ///< In the order in which they advance.
  bool spanIsShort = false; ///< Then its lines advance before the streams do.
  int64_t spanBytes = 0;
  int64_t tilesPerShare = 1;
};

} // namespace mlir::reaxis

// Fetches the next block while this one is moved.
//
// Tiles visit memory in an order that hardware prefetchers cannot follow. So each tile also asks
// for a share of the next block's lines. Those go by rising address in a few streams at once, which
// keeps more reads in flight than one stream does. Memory idles whenever the asking stops, so the
// rows of a staged panel take their shares too as they are written out.

#pragma once

#include "dialects/Buffer/Walker.h"

namespace mlir::reaxis {

/// The lines of a block as a grid, of which each step asks for one box, its share.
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
  /// The offset of a share, in multiples of the product of the extents in `symbols`.
  int64_t offsetOf(int64_t shareIndex, uint64_t symbols) const;
  /// Then its lines are the first axis, and advance before the streams do.
  bool hasShortSpan() const { return spanBytes <= 4 * core::cache_line_bytes; }
};

class Prefetcher {
public:
  /// Each block is moved in about `stepCount` steps that take equally long.
  Prefetcher(const Walker &walker, core::Side side, Value buffer, int64_t stepCount);

  /// Emits the share of the `step`th step, in a block whose successor's lowest byte is at
  /// `nextOffset`.
  void emitShare(Index nextOffset, Index step) const;

private:
  Emitter &emitter;
  Value buffer;
  LineGrid grid;
  int64_t stepsPerEntry = 1;
  int64_t entryCount = 1;

  /// Where each step's share starts is looked up, which takes a fifth of the instructions that
  /// working it out would. Offsets that are multiples of different extents have a table each.
  struct Table {
    core::Size unit;
    Value entries;
  };
  SmallVector<Table, 1> tables;
};

} // namespace mlir::reaxis

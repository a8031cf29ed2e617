// Walks the blocks, panels and tiles into which a Schedule cuts a nest.

#pragma once

#include "dialects/Buffer/Choice.h"

namespace mlir::reaxis {

/// A box of the nest, as the generated code knows it.
struct Part {
  struct Range {
    Index start; ///< From the start of the block.
    Index length;
    int64_t divisor = 1; ///< Known to divide `length`.
    Index lead = 0;      ///< The steps before a shifted grid starts, fewer than a tile's.
  };

  SmallVector<Range> ranges; ///< For each loop.
  Index srcOffset;           ///< Of the box's first point, which on a reversed loop is its highest.
  Index dstOffset;
  SmallVector<Index> blockStarts; ///< For each loop.

  /// From the start of the nest.
  Index position(size_t loop) const { return blockStarts[loop] + ranges[loop].start; }
};

/// In bytes, for each loop. Those of scratch memory are not the nest's.
struct Strides {
  SmallVector<Index> src;
  SmallVector<Index> dst;
};

class Walker {
public:
  using Body = function_ref<void(const Part &)>;

  Walker(Emitter &emitter, CopyOp copy, core::Problem problem);

  /// Along `loop`, or in all. Neither depends on the pointers.
  Index countBlocks(const Choice &choice, size_t loop) const;
  Index countBlocks(const Choice &choice) const;

  /// Builds `body` for the blocks `[first, end)`, of which there is at least one. It can ask for
  /// the block that comes next.
  void forEachBlock(const Choice &choice, Index first, Index end,
                    function_ref<void(const Part &, function_ref<Part()> next)> body) const;
  /// The schedules must agree on the order of panels.
  void forEachPanel(const Choice &choice, const Part &block, Body body) const;
  /// A tile has a constant length along every loop but those where it may fall short.
  void forEachTile(const core::Schedule &schedule, const Part &panel, const Strides &by,
                   Body body) const;
  /// Steps along `loops`, outermost first, one element at a time.
  void forEachPoint(const Part &part, ArrayRef<size_t> loops, const Strides &by, Body body) const;

  /// `piece` counts from the start of `part`.
  void narrow(Part &part, size_t loop, const Part::Range &piece, const Strides &by) const;
  /// Along the last loop, from its start to a destination whose address has no bit of `mask`.
  Index stepsToBoundary(Index mask) const;
  /// The offset of the lowest byte of `part`.
  Index lowestOffset(const Part &part, core::Side side, const Strides &by) const;
  /// From the lowest byte that the nest reads of an operand, to the lowest that `part` does.
  Index operandOffset(const Part &part, size_t operand) const;

  Emitter &emitter;
  const core::Problem problem;
  Strides strides;

private:
  /// How one level cuts the range of one loop: a piece for each `step` of `[begin, end)`.
  struct Cut {
    Index begin, end, step;
    std::function<Part::Range(Index)> piece; ///< Its `start` counts from that of the range.
  };

  int64_t leastPanel(const core::Schedule &schedule, size_t loop) const;
  int64_t leastBlock(const core::Schedule &schedule, size_t loop) const;
  Cut cutIntoBoxes(const Part::Range &range, Index size, Index least) const;
  Cut cutIntoTiles(const core::Schedule &schedule, size_t loop, const Part::Range &range) const;
  Part shiftedNest(const Choice &choice) const;
  void walk(const Part &part, ArrayRef<size_t> loops, const Strides &by,
            function_ref<Cut(size_t, const Part::Range &)> cut, Body body) const;

  Value dst;
  Part whole;
};

} // namespace mlir::reaxis

// Walks the blocks, panels and tiles into which a Schedule cuts a nest.

#pragma once

#include "dialects/Buffer/Emitter.h"

namespace mlir::reaxis {

/// A box of the nest, as the generated code knows it.
struct Part {
  struct Range {
    Index start; ///< From the start of the block.
    Index length;
    int64_t divisor = 1; ///< Known to divide `length`.
  };

  SmallVector<Range> ranges; ///< For each loop.
  Index srcOffset;           ///< Of the box's first point, which on a reversed loop is its highest.
  Index dstOffset;
};

class Walker {
public:
  /// Products of counts up to this cannot overflow.
  static constexpr int64_t maxCount = 1 << 30;

  using Body = function_ref<void(const Part &)>;

  Walker(Emitter &emitter, CopyOp copy, core::Problem problem, core::Schedule schedule);

  Index blockCount() const { return totalBlocks; }
  Part block(Index task) const;
  /// About how many boxes of this size a block holds, up to `maxCount`.
  int64_t countInBlock(const core::Box &box) const;

  void forEachPanel(const Part &block, Body body) const;
  /// Steps through the destination by `dstStrides`, which for a staged panel are not the nest's.
  /// A tile has a constant length along every loop but those where it may fall short.
  void forEachTile(const Part &panel, ArrayRef<Index> dstStrides, Body body) const;
  /// Steps along `loops`, outermost first, one element at a time.
  void forEachPoint(const Part &part, ArrayRef<size_t> loops, ArrayRef<Index> dstStrides,
                    Body body) const;

  /// The offset of the lowest byte of `part`.
  Index lowestOffset(const Part &part, core::Side side) const;

  Emitter &emitter;
  const core::Problem problem;
  const core::Schedule schedule;
  SmallVector<Index> srcStrides;
  SmallVector<Index> dstStrides;

private:
  /// How one level cuts the range of one loop.
  struct Cut {
    Index count;
    std::function<Part::Range(Index step)> piece; ///< Its `start` counts from that of the range.
  };

  Cut cutIntoBoxes(size_t loop, const Part::Range &range, int64_t size) const;
  Cut cutIntoTiles(size_t loop, const Part::Range &range) const;
  void walk(const Part &part, ArrayRef<size_t> loops, ArrayRef<Index> dstStrides,
            function_ref<Cut(size_t, const Part::Range &)> cut, Body body) const;
  void narrow(Part &part, size_t loop, const Part::Range &piece, Index dstStride) const;

  Part whole;
  SmallVector<Cut> blockCuts;
  Index totalBlocks = 1;
};

} // namespace mlir::reaxis

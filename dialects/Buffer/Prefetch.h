// Fetches the next block while this one is moved.
//
// Tiles visit memory in an order that hardware prefetchers cannot follow. So each tile also asks
// for a share of the next block's lines. Memory idles whenever the asking stops, so the rows of a
// staged panel take their shares too as they are written out.

#pragma once

#include "dialects/Buffer/Shares.h"
#include "dialects/Buffer/Walker.h"

namespace mlir::reaxis {

class Prefetcher {
public:
  /// Each block is moved in about `stepCount` steps that take equally long.
  Prefetcher(const Walker &walker, const Choice &choice, CopyOp copy, Choice::Property stepCount);

  /// Emits what comes before the first step of a block.
  void startBlock(function_ref<Part()> next);
  /// Emits the shares of one step, for a choice that has been narrowed to `among`.
  void step(const Choice &among) const;

private:
  /// Where each step's share starts is looked up, which takes a fifth of the instructions that
  /// working it out would.
  struct Stream {
    core::Side side;
    Value buffer;
    Offsets starts; ///< Of each schedule's shares, one schedule after another.
    std::map<const core::Schedule *, Offsets> lines;
    Index nextOffset = 0; ///< Of the next block's lowest byte.
  };

  struct Pace {
    int64_t firstShare = 0;
    int64_t shareCount = 1;
    int stepsPerShareLog2 = 0;
  };

  Index lookUp(const Offsets &offsets, Index position) const;
  void emitShare(const Choice &among, const Stream &stream, Index share) const;

  const Walker &walker;
  const Choice &choice;
  Emitter &emitter;
  SmallVector<Stream, 2> streams;
  DenseMap<const core::Schedule *, Pace> paces;
  std::optional<Variables> counter; ///< Of steps, from those of the schedules before.
};

} // namespace mlir::reaxis

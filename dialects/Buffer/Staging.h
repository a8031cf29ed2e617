// Streams to a destination whose tiles do not fall on cache lines.
//
// A non-temporal store pays only if it fills a whole line. So tiles write a panel of scratch
// memory, and each row of the panel is then cut into the destination's lines. The bytes that are
// left over at the end of a row wait in a slot, one for each row of the block. If the next row to
// use that slot carries on from there, the two complete the line; if not, they go out in ordinary
// stores. That makes any order of blocks correct, and one that follows the destination fast.
//
// Rows that a loop repeats are made once, and written out for each of its steps.

#pragma once

#include "dialects/Buffer/Walker.h"

namespace mlir::reaxis {

class Stager {
public:
  /// Reserves the scratch memory. The schedules must agree on their tiles and panels.
  Stager(const Walker &walker, Choice choice, Value dst);

  /// Empties the slots.
  void start() const;

  /// Where tiles write in place of the destination.
  Value buffer() const { return scratch; }
  ArrayRef<core::Size> stridesBytes() const { return strides; }
  /// The offset of a panel's first point in `buffer`. A line before it may be read.
  static constexpr int64_t origin = core::cache_line_bytes;

  /// Writes a panel out in steps that are about as large as a tile, and builds `beforeStep` ahead
  /// of each.
  void flush(const Part &panel, function_ref<void()> beforeStep) const;
  /// How many such steps a block takes.
  int64_t stepCount(const core::Schedule &schedule) const;
  /// Writes what still waits in the slots.
  void finish() const;

private:
  /// The distance between slots along each loop, and last how many there are.
  SmallVector<int64_t> layOutSlots(const core::Schedule &schedule) const;
  Index slotCount() const;

  const Walker &walker;
  Choice choice;
  Emitter &emitter;
  Value dst;
  core::Footprint shape; ///< Of the largest panel.
  int64_t rowsPerStep = 1;
  int64_t stepsPerRow = 1;
  SmallVector<core::Size> strides;
  Value scratch;
  Value slotBytes;
  Value slotEnds;
};

} // namespace mlir::reaxis

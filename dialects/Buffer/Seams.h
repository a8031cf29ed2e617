// Streams to a destination whose rows start a few elements before a line, its lead.
//
// Every tile is moved along by the lead, so the last of a row hangs over its end:
//
//     row j      hhh|........|........|ttttt       h: head, t: tail, |: a line starts
//     row j + 1  hhh|........|........|ttttt
//
// Where rows follow one another, a tail and the next head make whole lines. Their sources are
// gathered side by side, and streamed as one more tile. Other heads and tails go element by
// element.

#pragma once

#include "dialects/Buffer/Gathering.h"

namespace mlir::reaxis {

class Seamer {
public:
  /// Gets a full tile whose source lies in the Gatherer's buffer.
  using Joined = function_ref<void(const Part &, const Gatherer &)>;

  Seamer(const Walker &walker, const core::Schedule &schedule, Value src);

  Value hangsOver(const Part &tile) const;
  /// Moves what `tile` stands for, if it hangs over.
  void emit(const Part &tile, Joined emitJoined, Walker::Body emitPoints) const;

private:
  /// Only the steps `[begin, end)` of `loop`, counted from the start of `part`.
  Part slice(Part part, size_t loop, Index begin, Index end) const;

  const Walker &walker;
  const core::Schedule &schedule;
  Value src;
  size_t last;
  int64_t rowLength;
  Index lead;
};

} // namespace mlir::reaxis

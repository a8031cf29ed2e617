// A layout change moves each byte once, so its limit is a copy of as many bytes. `memcpy` alone is
// no ceiling: a plain vector loop beats it inside the cache and a streaming loop beyond.

#pragma once

#include "tools/measure/buffers.h"
#include "tools/measure/timing.h"

namespace reaxis::measure {

struct Timings {
  double copy_seconds = 0;     ///< Of the fastest copy.
  std::vector<double> seconds; ///< Of each contender.
  double spread = 0;           ///< Of the samples of the first.
};

/// Times `contenders` in turns with the copies, which move the traffic of `buffers` on `threads`
/// threads. They always write to the aligned destination, and leave their bytes there.
Timings time_beside_copy(std::span<const Contender> contenders, const Buffers &buffers,
                         int threads = 1, const TimingOptions &options = {});

} // namespace reaxis::measure

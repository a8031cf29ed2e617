// A Sweep is one pass of a block's threads over the cells of its tile, with all that a Schedule
// leaves to be worked out. The planner prices it, the dialect emits it, and the runtime reads from
// it which calls the code can serve.
//
// Cells have numbers, called slots. Each warp takes a range of those, 32 in a round, so that what
// it touches is in few runs. A slot is a number in mixed radix, whose digits give its addresses.

#pragma once

#include "runtime/core/kernel/gpu/accesses.h"
#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/kernel/target.h"

namespace reaxis::core::gpu {

/// Whether the arithmetic comes before shared memory, so that the narrower type crosses it.
bool converts_first(const Problem &problem);

/// The loops, innermost first, by which the sweep that touches `side` goes through a tile.
struct Walk {
  Walk(const Problem &problem, const Schedule &schedule, Side side);

  std::vector<size_t> loops;
  size_t run_loop_count = 0; ///< The first so many make a run on that side.
};

/// A tile lies in shared memory in the order in which it is stored.
struct SharedLayout {
  SharedLayout(const Problem &problem, const Schedule &schedule);

  int64_t element_bytes;
  std::vector<int64_t> pitch_bytes; ///< For each loop, without its pad.
  int64_t bytes;
};

/// What divides the address of every cell on `side`, if its lowest byte has `alignment`. With
/// `assumes`, a stride with a `?` is no obstacle.
int64_t cell_alignment(const Problem &problem, const Box &cell, Side side, int64_t alignment,
                       bool assumes);

/// What a sweep reads or writes.
struct Stream {
  enum class Memory { src, shared, dst, operand };

  Memory memory;
  CellAccesses cell;
  std::vector<Size> strides_bytes; ///< For each loop. Empty in shared memory.
};

struct Digit {
  int64_t count;
  std::vector<Size> strides_bytes; ///< For each Stream.
  /// The loop whose extent may end inside a tile. Each `step` of that loop which is left makes
  /// `weight` values of this digit valid.
  std::optional<size_t> cut_loop;
  int64_t step = 1, weight = 1;
};

struct Sweep {
  /// What it reads, what it writes, and then the operands. With halves, the cells that it reads
  /// have the first half of each element and then the second.
  std::vector<Stream> streams;
  Box cell;
  bool converts = false;
  std::vector<Digit> digits; ///< From the least significant.
  /// The first so many digits count `run_slots`, after which there are `idle_lanes`.
  size_t run_digit_count = 0;
  int64_t run_slots = 1, idle_lanes = 0;
  int64_t slot_count = 1;
  int64_t rounds = 1;
  int64_t batch_rounds = 1; ///< It reads for so many before it writes. They divide `rounds`.

  const Stream &from() const { return streams[0]; }
  const Stream &to() const { return streams[1]; }
};

/// One, or two with a barrier between.
std::vector<Sweep> list_sweeps(const Problem &problem, const Schedule &schedule,
                               const Alignment &alignment);

} // namespace reaxis::core::gpu

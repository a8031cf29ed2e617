// All that the planner believes about the speed of a machine. What no MachineRow gives is an AMD
// Zen 3's.

#pragma once

#include "compiler/planner/regime.h"
#include "runtime/core/kernel/last_level.h"

namespace reaxis::compiler {

/// What was measured on one kind of machine, which is known by its private caches.
struct MachineRow {
  std::string_view name;
  core::Architecture architecture;
  int64_t l1_bytes, l2_bytes;
  double cacheable_share;
  /// For each Regime, the names of Styles: the first guess, and then what to race it against. The
  /// first that does not stream also serves the calls which the others turn away.
  std::array<std::string_view, Regime::count> styles;
  /// If not 0, it serves no other kind of machine, and its own has a last level made of these.
  int64_t l3_slice_bytes = 0;
};

struct MachineModel {
  core::Target target;
  /// The nearest to the target first. What wins on another machine is worth a trial too.
  std::vector<const MachineRow *> rows;
  bool is_measured = false; ///< Whether the first row is the target's own.

  // The shape of the caches. L1 is indexed within the page.
  int64_t l1_way_bytes = 4096;
  int64_t l1_ways = 8;
  int64_t l2_ways = 8;
  /// Streaming stores that follow one another need this long a run to keep every slice of the last
  /// level busy, whatever the pitch.
  int64_t interleave_bytes = 256;
  /// Rows that are a power of two apart, from this on, queue for the same part of the memory
  /// system.
  int64_t colliding_pitch_bytes = 2048;
  /// How many rows the hardware prefetches for, and for how many it still does in part.
  int64_t few_rows = 8, many_rows = 32;

  // Shares of the last level, which a tensor stops fitting well before it fills.
  double cacheable_share = 0.42;        ///< For both tensors, read in few rows.
  double resident_share = 0.33;         ///< In up to many rows.
  double scattered_share = 0.2;         ///< In more.
  double streamed_source_share = 0.375; ///< For the source, when stores bypass the cache.

  // What a tile costs, in cycles of which only the proportions matter.
  double load_cycles = 0.4, shuffle_cycles = 0.5, store_cycles = 0.9;
  double conversion_cycles = 1.5;      ///< To put a vector through the arithmetic.
  double loop_cycles = 2;              ///< To step to a tile and prefetch for it.
  double accumulating_loop_cycles = 8; ///< It is seldom in the cache, and prefetches both sides.
  double spill_cycles = 1.3;           ///< For a register too many.
  double src_line_cycles = 0.1;        ///< To touch a line of the source.
  double dst_line_cycles = 0.6;        ///< Stores that change line do not combine.
  double conflict_cycles = 5;          ///< To fetch a line again from L2.
  double memory_cycles = 12;           ///< To stream a line that has been streamed already.
  double staging_cycles = 7;           ///< To pass a line through scratch memory.
  double scalar_element_cycles = 2;
  double instruction_cycles = 0.01; ///< For each line: of two equal tiles, the shorter wins.
  int64_t most_tile_vectors = 32;   ///< More compile slowly and spill.
  /// The time to compile follows these. A tile may have more only if shorter ones are far slower,
  /// and a kernel only for its first guess.
  double most_tile_instructions = 480, most_kernel_instructions = 1200;

  /// What a thin tile costs, in cycles. They are rounded from a least-squares fit to timings of 374
  /// random requests of up to 2.5 MB on a Skylake-SP.
  struct Thin {
    double load = 0.3, shuffle = 0.6, store = 0.4, loop = 1.7, src_line = 0.1, dst_line = 1;
    double doubled_dst_rows = 0.3; ///< For each line.
  } thin;

  // How far panels reach along the destination, and on how many rows of the source they may draw.
  int64_t cached_run_bytes = 4096, streamed_run_bytes = 2048;
  int64_t cached_rows = 64, reread_rows = 16;
  /// How much streaming on a shifted grid must cover, for each end of a row that it leaves to
  /// ordinary stores. Those hold it up.
  int64_t least_unbroken_bytes = 2048;
  /// A shorter stretch leaves too many lines incomplete to be worth staging.
  double least_staged_stretch_bytes = 512;

  /// What the shape of a staged schedule adds to the time of each line, as a part of that time. The
  /// weights are rounded from a least-squares fit to timings of random requests.
  struct Staging {
    double incomplete_line = 3.8;
    double cached_read_start = 0.3, memory_read_start = 2.6, doubled_read_rows = 0.05;
    double flushed_row = 0.7, flushed_line = 0.001, all_slots = 0.2;
    double idle_slices = 0.5;
    double filled_l2 = 0.55, crowded_l1 = 0.08;
  } staging;

  int64_t l2_way_bytes() const { return target.caches.l2_bytes / l2_ways; }
  double last_level_bytes() const {
    return static_cast<double>(usable_last_level_bytes(target.caches));
  }
  double cacheable_bytes() const { return cacheable_share * last_level_bytes(); }
  /// Beyond this, part of a tensor is often missing from the last level. That costs little while
  /// the hardware can prefetch for every row, and several times over once it cannot.
  double resident_bytes(int64_t rows) const {
    return last_level_bytes() * (rows <= few_rows    ? cacheable_share
                                 : rows <= many_rows ? resident_share
                                                     : scattered_share);
  }
};

MachineModel model_for(const core::Target &target);

} // namespace reaxis::compiler

// How a GPU walks a Problem. It changes the speed and never the result, at any alignment.
//
//     for each tile of the nest       a block of threads
//       for each cell of the tile     one thread: loads, a constant shuffle, arithmetic, stores
//
// A tile may pass through shared memory. It is then swept twice: in the order of the source with
// the cell `load`, and in the order of the destination with the cell `store`.

#pragma once

#include "runtime/core/kernel/footprint.h"

#include <array>

namespace reaxis::core::gpu {

inline constexpr int64_t warp_lanes = 32, sector_bytes = 32;
inline constexpr int64_t max_threads = 1024, max_blocks = INT32_MAX;
inline constexpr int64_t max_cell_bytes = 256, max_shared_bytes = 48 << 10;

/// Text: `threads(256) tile(64,64) load(4,4) store(1,4) pad(16,0) idle(0,0)`.
struct Schedule {
  int64_t threads = 256;
  Box tile;
  Box load;
  Box store; ///< Empty if the cell `load` goes straight to the destination.
  /// The bytes of shared memory that are left out after each cell `load` along a loop.
  std::vector<int64_t> pad_bytes;
  /// For each Side, the lanes that sit out after a run, so that the next one starts a warp.
  std::array<int64_t, 2> idle_lanes{};
  /// With one, this schedule takes every `?` to be a multiple of whatever suits it, and the other
  /// serves the calls for which that is not so.
  std::vector<Schedule> otherwise;

  bool uses_shared_memory() const { return !store.empty(); }
  bool is_conditional() const { return !otherwise.empty(); }
  /// A pad must not fall inside a cell `store`.
  bool takes_pad(size_t loop) const { return load[loop] % store[loop] == 0; }
  /// Of the sweep that touches `side`.
  const Box &cell(Side side) const {
    return side == Side::dst && uses_shared_memory() ? store : load;
  }
  bool operator==(const Schedule &) const = default;
};

/// Why `schedule` cannot serve `problem`.
std::optional<std::string> find_flaw(const Schedule &schedule, const Problem &problem);

/// Throws if it has a flaw.
Schedule parse_schedule(std::string_view text, const Problem &problem);
std::string to_string(const Schedule &schedule);

} // namespace reaxis::core::gpu

// A Schedule says how to run a Problem. It changes the speed, never the result.

#pragma once

#include "runtime/core/kernel/footprint.h"

namespace reaxis::core {

/// Indices of a Problem's loops, outermost first.
using LoopOrder = std::vector<size_t>;

/// The nest is cut three times, and each level walks its boxes in an order of its own:
///
///     for each block of the nest       a task, and the unit of prefetching
///       for each panel of the block    what stays in L1, and the unit of staging
///         for each tile of the panel   straight-line vector code
///
/// Text, in which a field that is left out takes its simplest value:
///
///     vector(32) tile(4,16) panel(16,32) block(256,32) tile_order(1,0) panel_order(0,1)
///     block_order(1,0) tails(overlap) stores(streamed) prefetch(src)
struct Schedule {
  /// What happens where the tile does not divide an extent.
  enum class Tails {
    overlap, ///< The last tile steps back over its neighbour, and stays in the same panel.
    scalar,  ///< What remains moves element by element.
  };

  enum class Loads {
    direct,
    /// In two phases: a panel's rows are copied to scratch memory, one after another and at a pitch
    /// that spreads them over L1, and the tiles read that.
    gathered,
  };

  enum class Stores {
    cached,
    /// Past the cache, straight from registers. Tiles must fall on line boundaries, which is
    /// checked at the call.
    streamed,
    /// Past the cache, through a panel of scratch memory from which lines are cut at any alignment.
    staged,
  };

  /// Where tiles start along the last loop.
  enum class Grid {
    fixed, ///< At its first element.
    /// On the destination's lines, wherever the call has those.
    shifted,
  };

  int64_t vector_bytes = 16;
  Box tile;
  Box panel;
  Box block;
  LoopOrder tile_order;
  LoopOrder panel_order;
  LoopOrder block_order;
  Tails tails = Tails::overlap;
  Loads loads = Loads::direct;
  Stores stores = Stores::cached;
  Grid grid = Grid::fixed;
  /// Whether a block fetches the next one's bytes as it goes.
  bool prefetch_src = false;
  bool prefetch_dst = false;
  /// The schedule serves only calls that write at least this much, for extents given at the call.
  int64_t least_bytes = 0;
  /// Exactly one if this schedule does not serve every call, because it streams or has
  /// `least_bytes`: the schedule for the others. Its text is nested in `otherwise(...)`. That of a
  /// streamed schedule is by default the same with staged stores.
  std::vector<Schedule> otherwise;

  bool is_conditional() const { return stores == Stores::streamed || least_bytes > 0; }
  bool uses_scratch() const { return loads == Loads::gathered || stores == Stores::staged; }
  bool prefetches(Side side) const { return side == Side::src ? prefetch_src : prefetch_dst; }
  /// Ordinary tiles that are shifted take the start of each row as one more tile.
  bool shifts(size_t loop) const {
    return grid == Grid::shifted && stores == Stores::cached && loop + 1 == tile.size();
  }
  /// Streamed ones cannot, so they join it to the end of the row before.
  bool has_seams() const { return grid == Grid::shifted && stores == Stores::streamed; }

  bool operator==(const Schedule &) const = default;
};

/// How many schedules one may fall back on, each nested in the one before.
inline constexpr int max_fallbacks = 2;
/// A tile is unrolled whole, so this bounds the time to compile. It holds on either side.
inline constexpr int64_t max_tile_bytes = 4096;
/// Bounds on what gathering and staging put on the stack: a panel each, and one line for each row
/// of a staged block.
inline constexpr int64_t max_staged_panel_bytes = 32 << 10;
inline constexpr int64_t max_staged_rows = 1024;

/// One element at a time, in the order of the destination.
Schedule scalar_schedule(const Problem &problem);

/// The most that a box of nominal `size` takes of each loop, counting a tail that it absorbs.
Box largest_box(const Problem &problem, const Schedule &schedule, const Box &size);

/// The loops whose first step alone a staged panel makes, since the others repeat its rows.
std::vector<size_t> find_staged_repeats(const Problem &problem, const Schedule &schedule);

/// The stretch of the destination that staged panels write from one end to the other, so that only
/// its two ends can leave a line incomplete. Blocks are taken to go in the destination's order.
struct Stretch {
  std::vector<size_t> loops;
  double bytes = 0;
};

Stretch find_stretch(const Problem &problem, const Schedule &schedule);

/// Whether one piece of code can move the panels of both, with the rest as run-time values.
bool share_code(const Schedule &left, const Schedule &right);

/// Whether its tile and stores allow for `grid(shifted)`.
bool can_shift_grid(const Problem &problem, const Schedule &schedule);
/// For a schedule with seams: how many steps of the last loop but one have their ends streamed
/// together with the start of the next.
int64_t count_joined_rows(const Problem &problem, const Schedule &schedule);

/// Of which the destination's address must be a multiple, for `schedule` to serve a call.
int64_t dst_alignment_bytes(const Problem &problem, const Schedule &schedule);

/// Tiles write whole cache lines if the destination is so aligned and each of these distances,
/// which depend on the extents given at the call, is a multiple of a line. Absent if they never do.
std::optional<std::vector<Size>> line_distances(const Problem &problem, const Schedule &schedule);

/// Why `schedule` cannot run `problem`, if it cannot.
std::optional<std::string> find_flaw(const Schedule &schedule, const Problem &problem);

/// Throws unless the text is a schedule that can run `problem`. `#` starts a comment.
Schedule parse_schedule(std::string_view text, const Problem &problem);
std::string to_string(const Schedule &schedule);

} // namespace reaxis::core

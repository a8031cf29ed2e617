// A Recipe is a Schedule in terms that suit any nest: bytes along each side instead of sizes along
// each loop. The planner picks one, and the tuner varies its fields.

#pragma once

#include "runtime/core/kernel/schedule.h"
#include "runtime/core/kernel/target.h"

namespace reaxis::compiler {

struct Recipe {
  core::Box tile;
  int64_t dst_run_bytes = 0;       ///< How far a panel and a block reach along the destination.
  int64_t panel_src_run_bytes = 0; ///< How far a panel reaches along the source.
  int64_t block_bytes = 0;         ///< A block grows along the source until it holds this much.
  /// The side whose addresses rise as a panel's tiles, or the blocks, go by.
  core::Side tile_walk = core::Side::src;
  core::Side block_walk = core::Side::dst;
  core::Schedule::Stores stores = core::Schedule::Stores::cached;
  bool prefetch_src = false;
  bool prefetch_dst = false;
  // Each of these holds only where it is legal.
  core::Schedule::Loads loads = core::Schedule::Loads::direct;
  core::Schedule::Grid grid = core::Schedule::Grid::fixed;
  int64_t vector_bytes = 0; ///< 0 for the widest.

  friend auto operator<=>(const Recipe &, const Recipe &) = default;
};

core::Box choose_panel(const Recipe &recipe, const core::Problem &problem);

/// Always legal: it stages what cannot be streamed, and shrinks what is too large to stage. A
/// streamed schedule falls back on `otherwise`.
core::Schedule make_schedule(const Recipe &recipe, const Recipe &otherwise,
                             const core::Problem &problem, const core::Target &target);

} // namespace reaxis::compiler

// Decides how Halide is to vectorise one tile.

#pragma once

#include "runtime/core/kernel/schedule.h"

namespace reaxis::compiler::halide {

/// Each list holds loops of the Problem, innermost first. A stage is vectorised along the loops of
/// its list, and unrolled along the tile's others.
struct TileShape {
  std::vector<size_t> stored; ///< By `dst`.

  /// Both are empty if `dst` reads the source itself. Otherwise the tile is loaded into registers
  /// along the source's run, and turned there into the order of `turned_storage`.
  std::vector<size_t> loaded;
  std::vector<size_t> turned;
  std::vector<size_t> turned_storage;
};

/// An epilogue on elements of several units reads them one by one, so its tile is never turned.
TileShape shape_tile(const core::Problem &problem, const core::Schedule &schedule, bool can_turn);

/// The elements that `box` has along `loops`.
int64_t volume_along(const core::Box &box, const std::vector<size_t> &loops);

/// Those of `loops` that are not among `excluded`.
std::vector<size_t> without(std::vector<size_t> loops, const std::vector<size_t> &excluded);
/// `first`, and then the rest of `second`.
std::vector<size_t> unite(std::vector<size_t> first, const std::vector<size_t> &second);

} // namespace reaxis::compiler::halide

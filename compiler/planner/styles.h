// A Style is a named way to fill in a Recipe for any Problem. Machines differ in which is fastest.

#pragma once

#include "compiler/planner/recipe.h"

namespace reaxis::compiler {

struct Style {
  /// A row of the table in styles.cpp, and for another tile than the cheapest its place: `long/2`.
  std::string name;
  size_t tile_rank = 0;
  /// Absent if the MachineModel's thresholds choose.
  std::optional<core::Schedule::Stores> stores;
  /// All but the tile and the grid. Absent if the rules of blocking.h choose.
  std::optional<Recipe> blocking;
  bool is_thin = false; ///< Whether its tile is one of thin_tiles.h.
};

const std::vector<Style> &all_styles();
/// `names` are separated by spaces.
std::vector<Style> find_styles(std::string_view names);

} // namespace reaxis::compiler

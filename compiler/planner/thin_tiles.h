// Tiles for tensors that fit the cache, and whose rows do not fall on its lines.
//
// The widest vectors then split most lines, and a store that misses holds up those behind it. So it
// pays to write few, long rows, perhaps with narrower vectors, even if that takes more loads and
// shuffles than the squarer tiles of strategies.h.

#pragma once

#include "compiler/planner/tile_cost.h"

namespace reaxis::compiler {

/// For ordinary stores, the cheapest first. There are none with `?` extents.
std::vector<PricedTile> rank_thin_tiles(const core::Problem &problem, const MachineModel &machine);

} // namespace reaxis::compiler

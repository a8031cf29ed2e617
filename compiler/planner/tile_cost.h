// Prices tiles without running them.

#pragma once

#include "compiler/planner/strategies.h"

namespace reaxis::compiler {

struct PricedTile {
  TileProposal proposal;
  double cached_cycles = 0;   ///< For each line of the destination, with ordinary stores.
  double streamed_cycles = 0; ///< The same with streaming stores, staged if they have to be.
};

std::vector<PricedTile> price_tiles(const core::Problem &problem, const core::Target &target);

} // namespace reaxis::compiler

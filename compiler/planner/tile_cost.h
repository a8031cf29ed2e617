// Prices tiles without running them.

#pragma once

#include "compiler/planner/strategies.h"
#include "dialects/Shuffle/Network.h"

namespace reaxis::compiler {

struct PricedTile {
  TileProposal proposal;
  double cycles = 0; ///< For each line of the destination.
  /// What ordinary stores add to that, where the tile's rows compete for one set of L1.
  double dst_conflict_cycles = 0;
  /// What streaming stores add, where overlapping tiles send a line to memory twice.
  double overlap_cycles = 0;
  /// More, if stores are staged: its rows of the source overfill a set of L1, which scratch memory
  /// and prefetches need too.
  double src_conflict_cycles = 0;
  bool can_stream = false;  ///< Whether it can fall on the destination's lines.
  double instructions = 0;  ///< About how long its code is.
  int64_t vector_bytes = 0; ///< As for a Recipe.
};

double count_instructions(const core::Problem &problem,
                          const mlir::reaxis::shuffle::NetworkCost &cost);
/// Drops the tiles whose code is too long, unless the others are all far slower.
void keep_to_budget(std::vector<PricedTile> &tiles, const MachineModel &machine);

std::vector<PricedTile> price_tiles(const core::Problem &problem, const MachineModel &machine);

} // namespace reaxis::compiler

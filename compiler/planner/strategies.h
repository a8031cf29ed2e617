// Proposes tiles for a Problem. Any tile is correct, so a strategy only has to know which are worth
// pricing. To add one, write its function in strategies.cpp and give it a row in the table there.

#pragma once

#include "compiler/planner/machine_model.h"
#include "runtime/core/kernel/footprint.h"

namespace reaxis::compiler {

struct TileProposal {
  std::string_view strategy;
  core::Box tile;
};

/// Distinct, legal and never empty.
std::vector<TileProposal> propose_tiles(const core::Problem &problem, const MachineModel &machine);

/// Boxes that are one run on `side`, of `least` to `most` elements. Each takes the whole of the
/// inner loops, and of the next either a power of two or the whole. If the longest run is shorter
/// than `least`, that run is the only one.
std::vector<core::Box> contiguous_boxes(const core::Problem &problem, core::Side side,
                                        int64_t least, int64_t most);

/// The bytes of the run that both sides share, forwards or reversed.
double shared_run_bytes(const core::Problem &problem);

} // namespace reaxis::compiler

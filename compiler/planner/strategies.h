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

/// The bytes of the run that both sides share, forwards or reversed.
double shared_run_bytes(const core::Problem &problem);

} // namespace reaxis::compiler

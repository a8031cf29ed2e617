// Completes a Recipe that has a tile and a kind of store: how far panels and blocks reach, in what
// order they go by, and what they prefetch. Each function returns its reason.

#pragma once

#include "compiler/planner/recipe.h"
#include "compiler/planner/tile_cost.h"

namespace reaxis::compiler {

/// For tensors that stay in the caches.
std::string block_for_cache(Recipe &recipe, const core::Problem &problem,
                            const MachineModel &machine);
/// For ordinary stores to tensors that may not, so that the destination has to be read too.
std::string block_for_rereading(Recipe &recipe, const core::Problem &problem,
                                const MachineModel &machine);
std::string block_for_streaming(Recipe &recipe, const core::Problem &problem,
                                const MachineModel &machine);
std::string block_for_staging(Recipe &recipe, const core::Problem &problem,
                              const MachineModel &machine);

/// Whether a tile that could be streamed has too many rows at once for the pitch on either side.
bool prefers_staging(const PricedTile &priced, const core::Problem &problem,
                     const MachineModel &machine);

} // namespace reaxis::compiler

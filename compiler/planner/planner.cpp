#include "compiler/planner/planner.h"

#include "runtime/core/error.h"
#include "runtime/core/scanner.h"

#include <algorithm>
#include <cmath>

namespace reaxis::compiler {

using core::Side;
using Stores = core::Schedule::Stores;

Planning plan(const core::Problem &problem, const core::Target &target, bool streams) {
  Planning planning{.tiles = price_tiles(problem, target)};
  std::ranges::sort(planning.tiles, {},
                    streams ? &PricedTile::streamed_cycles : &PricedTile::cached_cycles);
  const double bytes = core::estimate(problem.element_count()) *
                       (problem.src_element_bytes + problem.dst_element_bytes());
  Recipe &recipe = planning.recipe;
  recipe = {planning.tiles.front().proposal.tile, streams ? 128 : 256, 64, 32 << 10};
  recipe.stores = streams ? Stores::streamed : Stores::cached;
  recipe.prefetch_src = streams;
  recipe.prefetch_dst = bytes > target.l2_bytes;
  planning.schedule = make_schedule(recipe, problem, target);
  return planning;
}

Planning plan(const core::Problem &problem, const core::Target &target) {
  const double bytes = core::estimate(problem.element_count()) *
                       (problem.src_element_bytes + problem.dst_element_bytes());
  return plan(problem, target, bytes > target.l3_bytes / 2 && !problem.accumulates());
}

} // namespace reaxis::compiler

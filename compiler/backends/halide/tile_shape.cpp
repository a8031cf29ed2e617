#include "compiler/backends/halide/tile_shape.h"

#include <algorithm>

namespace reaxis::compiler::halide {

namespace {

using core::Side;
using Loops = std::vector<size_t>;

/// The narrowest store that can bypass the cache from a vector register.
constexpr int64_t min_vector_bytes = 16;

} // namespace

int64_t volume_along(const core::Box &box, const Loops &loops) {
  int64_t volume = 1;
  for (const size_t loop : loops)
    volume *= box[loop];
  return volume;
}

Loops without(Loops loops, const Loops &excluded) {
  std::erase_if(loops, [&](size_t loop) { return std::ranges::count(excluded, loop) > 0; });
  return loops;
}

Loops unite(Loops first, const Loops &second) {
  const Loops rest = without(second, first);
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

TileShape shape_tile(const core::Problem &problem, const core::Schedule &schedule, bool can_turn) {
  const Loops src_run = core::footprint(problem, schedule.tile, Side::src).run_loops;
  const Loops dst_run = core::footprint(problem, schedule.tile, Side::dst).run_loops;

  // Pieces that are contiguous on both sides and fill a vector need no shuffle.
  const Loops shared(dst_run.begin(), std::ranges::mismatch(dst_run, src_run).in1);
  const int64_t shared_bytes = volume_along(schedule.tile, shared) * problem.dst_element_bytes();
  const bool streams = schedule.stores == core::Schedule::Stores::streamed;
  if (streams ? shared_bytes % min_vector_bytes == 0 : shared_bytes >= min_vector_bytes)
    return {shared};

  const bool broadcasts = std::ranges::any_of(
      dst_run, [&](size_t loop) { return problem.loops[loop].src_stride_bytes == 0; });
  const bool is_one_run = std::ranges::is_permutation(src_run, dst_run);
  if (!can_turn || broadcasts || src_run.empty() || dst_run.empty() || is_one_run)
    return {dst_run};

  // Halide merges strided stores of whole rows into an interleave, for which there is a network of
  // logarithmic depth. Any other turn is one vector over both runs, and so one arbitrary shuffle.
  const Loops rows_first = unite(without(dst_run, src_run), src_run);
  if (std::equal(dst_run.begin(), dst_run.end(), rows_first.begin()))
    return {dst_run, src_run, src_run, rows_first};
  const Loops both = unite(dst_run, src_run);
  return {dst_run, src_run, both, both};
}

} // namespace reaxis::compiler::halide

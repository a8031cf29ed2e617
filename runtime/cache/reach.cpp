#include "runtime/cache/reach.h"

#include "runtime/generic/sizes.h"

namespace reaxis::runtime {
namespace {

/// Fewer move one by one in the time that the generic kernel takes to start.
constexpr int64_t least_generic_elements = 128;

} // namespace

Reach::Reach(const core::Problem &problem, const core::Schedule &schedule)
    : element_count_(problem.element_count()), element_bytes_(problem.dst_element_bytes()) {
  int64_t most_bytes = INT64_MAX;
  for (const core::Schedule *level = &schedule; level;
       level = level->otherwise.empty() ? nullptr : &level->otherwise.front()) {
    for (size_t loop = 0; loop < problem.loops.size(); ++loop)
      if (const core::Size extent = problem.loops[loop].extent;
          !extent.is_constant() && extent.factor < level->tile[loop])
        needs_.push_back({extent, level->tile[loop], level->least_bytes, most_bytes});
    // A streamed schedule turns away calls of any size.
    if (level->stores != core::Schedule::Stores::streamed)
      most_bytes = std::min(most_bytes, level->least_bytes - 1);
  }
}

bool Reach::covers(const int64_t *extents) const {
  return std::ranges::none_of(needs_, [&](const Need &need) {
    if (generic::value_of(need.extent, extents) >= need.tile)
      return false;
    const int64_t count = generic::value_of(element_count_, extents);
    return count >= least_generic_elements && count * element_bytes_ >= need.least_bytes &&
           count * element_bytes_ <= need.most_bytes;
  });
}

} // namespace reaxis::runtime

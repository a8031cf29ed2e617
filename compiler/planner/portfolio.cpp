#include "compiler/planner/portfolio.h"

#include "runtime/core/kernel/kernel.h"

#include <algorithm>
#include <numeric>

namespace reaxis::compiler {

static_assert(Portfolio::max_schedules <= 1 + core::max_alternatives);

bool Portfolio::offer(const core::Schedule &schedule, size_t most_pieces) {
  if (schedules_.size() == max_schedules || std::ranges::count(schedules_, schedule) > 0)
    return false;
  std::vector<core::Schedule> pieces = pieces_;
  for (const core::Schedule *level = &schedule; level;
       level = level->otherwise.empty() ? nullptr : &level->otherwise.front())
    if (std::ranges::none_of(pieces, [&](auto &piece) { return core::share_code(piece, *level); }))
      pieces.push_back(*level);
  const double share =
      std::transform_reduce(pieces.begin(), pieces.end(), 0.0, std::plus(), share_);
  if (!schedules_.empty() && pieces.size() > pieces_.size() &&
      (pieces.size() > most_pieces || share > 1))
    return false;
  schedules_.push_back(schedule);
  pieces_ = std::move(pieces);
  return true;
}

} // namespace reaxis::compiler

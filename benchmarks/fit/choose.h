// From timings to the fields of a MachineRow.

#pragma once

#include "benchmarks/fit/survey.h"

namespace reaxis::fit {

struct Lineup {
  std::vector<size_t> styles; ///< Indices into `all_styles()`.
  /// Geometric means, as parts of the speed of the best Style for each case.
  double first_guess = 0, after_learning = 0;
};

/// Of the cases of one Regime.
Lineup choose_styles(std::span<const Survey> surveys);
/// The traffic from which it is best to bypass the cache.
double choose_cacheable_bytes(std::span<const Survey> surveys);

} // namespace reaxis::fit

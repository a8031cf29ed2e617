// The Problems that a machine is measured on. None is from a benchmark's suite.

#pragma once

#include "compiler/planner/regime.h"
#include "runtime/core/request/request.h"

namespace reaxis::fit {

struct Case {
  core::Request request; ///< The movement alone, for its sizes.
  core::Problem problem;
};

/// For each Regime, `count` seeded permutes whose extents are short, round, nearly round or any.
std::vector<std::vector<Case>> draw_cases(const core::Target &target, size_t count);

} // namespace reaxis::fit

#pragma once

#include "runtime/core/kernel/schedule.h"
#include "runtime/core/kernel/target.h"
#include "tests/support/random.h"

namespace reaxis::test {

/// REAXIS_TEST_SCALE multiplies the number of random cases, for the release check.
int scaled(int count);

/// A legal schedule with no regard for speed: any tile, any orders, any kind of store.
core::Schedule random_schedule(const core::Problem &problem, Random &random);

/// Several for one kernel. Most differ from the one before only in what they can read from a table.
std::vector<core::Schedule> random_schedules(const core::Problem &problem, Random &random);

/// One, among those that the Halide back end accepts for `target`.
core::Schedule random_halide_schedule(const core::Problem &problem, const core::Target &target,
                                      Random &random);

} // namespace reaxis::test

#pragma once

#include "runtime/core/schedule.h"
#include "tests/support/random.h"

namespace reaxis::test {

/// A legal schedule with no regard for speed: any tile, any orders, any kind of store.
core::Schedule random_schedule(const core::Problem &problem, Random &random);

} // namespace reaxis::test

#pragma once

#include "tools/measure/case_file.h"

namespace reaxis::measure {

/// Permutes that nobody chose, as a guard against tuning to a list: ranks 2 to 8, elements of 1 to
/// 16 bytes, any extents, and sizes spread evenly in the logarithm from 64 KiB to 64 MiB. One in
/// three also flips. A seed gives the same cases with any standard library.
std::vector<Case> random_cases(int64_t count, uint64_t seed);

} // namespace reaxis::measure

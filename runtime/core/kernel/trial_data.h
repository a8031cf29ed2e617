// What a Problem is run on while its schedules are timed.

#pragma once

#include "runtime/core/kernel/problem.h"

namespace reaxis::core {

/// The call for which a search looks for the fastest schedule.
struct TrialCall {
  std::vector<int64_t> extents; ///< For each symbol of the Problem, or empty for typical ones.
  int64_t threads = 1;
  int64_t dst_offset_bytes = 0; ///< Past a cache line.
};

/// Typical values, reduced if there are so many symbols that the tensor would be huge. They are odd
/// because most real ones leave a tail.
std::vector<int64_t> typical_extents(const Problem &problem);

std::vector<double> trial_factors(const Problem &problem);
/// Of one buffer that can stand for every operand.
int64_t longest_operand_bytes(Problem problem, std::span<const int64_t> extents);

/// Arithmetic gets bytes that make normal floats of any width, since subnormals are slow.
void fill_for_trial(std::span<uint64_t> words, uint64_t seed, bool for_arithmetic);

} // namespace reaxis::core

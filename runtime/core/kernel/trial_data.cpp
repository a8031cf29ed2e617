#include "runtime/core/kernel/trial_data.h"

#include "runtime/core/kernel/footprint.h"

#include <cmath>

namespace reaxis::core {

std::vector<int64_t> typical_extents(const Problem &problem) {
  const Size count = problem.element_count();
  const double room = (64 << 20) / static_cast<double>(count.factor * problem.dst_element_bytes());
  const double each = std::pow(room, 1.0 / std::max(1, std::popcount(count.symbols)));
  const double typical = estimate(Size::symbol(0));
  return std::vector(problem.symbol_count(), static_cast<int64_t>(std::min(each, typical)) | 1);
}

int64_t longest_operand_bytes(Problem problem, std::span<const int64_t> extents) {
  int64_t longest = 0;
  problem.loops = problem.all_loops();
  for (size_t operand = 0; operand < problem.operand_count(); ++operand) {
    Problem reading{problem.loops, sizeof(double)};
    for (Loop &loop : reading.loops)
      loop.src_stride_bytes = loop.operand_strides_bytes[operand];
    longest = std::max(longest, span_bytes(reading, Side::src, extents));
  }
  return longest;
}

std::vector<double> trial_factors(const Problem &problem) {
  std::vector<double> factors;
  for (int factor = 0; problem.epilogue && factor < problem.epilogue->factor_count(); ++factor)
    factors.insert(factors.end(), {-1.0, 0.0});
  return factors;
}

void fill_for_trial(std::span<uint64_t> words, uint64_t seed, bool for_arithmetic) {
  const uint64_t mask = for_arithmetic ? 0x9f9f9f9f9f9f9f9f : ~uint64_t{0};
  for (size_t index = 0; index < words.size(); ++index) {
    const uint64_t mixed = (index + seed) * 0x9e3779b97f4a7c15;
    words[index] = ((mixed ^ mixed >> 29) & mask) | (~mask & 0x2020202020202020);
  }
}

} // namespace reaxis::core

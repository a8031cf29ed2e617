#include "runtime/core/kernel/footprint.h"

#include <algorithm>
#include <numeric>

namespace reaxis::core {

namespace {

int64_t saturating_product(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}

} // namespace

Footprint footprint(const Problem &problem, const Box &box, Side side) {
  Footprint result{.run_bytes = element_bytes(problem, side)};
  bool run_is_open = true;
  for (size_t index : loops_by_stride(problem, side)) {
    if (box[index] == 1)
      continue;
    const Loop &loop = problem.loops[index];
    const Size stride = stride_bytes(loop, side);
    if (run_is_open && (stride == result.run_bytes || stride == -result.run_bytes)) {
      result.run_loops.push_back(index);
      result.run_bytes = saturating_product(result.run_bytes, box[index]);
      run_is_open = loop.extent == box[index];
    } else {
      result.row_loops.push_back(index);
      result.row_count = saturating_product(result.row_count, box[index]);
    }
  }
  return result;
}

double rows_per_set(const Problem &problem, const Box &box, Side side, int64_t way_bytes) {
  double rows = 1;
  int64_t spacing = way_bytes;
  for (size_t index : footprint(problem, box, side).row_loops) {
    const int64_t stride = stride_bytes(problem.loops[index], side).factor;
    // Only a loop that comes back to the same sets adds to the crowd.
    if (const int64_t step = std::gcd(stride, way_bytes);
        stride != 0 && box[index] * step > spacing) {
      rows *= static_cast<double>(box[index]) * std::min(step, spacing) / spacing;
      spacing = std::min(step, spacing);
    }
  }
  return rows;
}

std::vector<size_t> loops_by_stride(const Problem &problem, Side side) {
  std::vector<size_t> order(problem.loops.size());
  std::iota(order.rbegin(), order.rend(), size_t{0});
  std::ranges::sort(order, {}, [&](size_t index) {
    return std::pair(estimate(stride_bytes(problem.loops[index], side)), order.size() - index);
  });
  return order;
}

int64_t span_bytes(const Problem &problem, Side side, std::span<const int64_t> extents) {
  int64_t bytes = element_bytes(problem, side);
  for (const Loop &loop : problem.loops) {
    const int64_t extent = evaluate(loop.extent, extents);
    if (extent == 0)
      return 0;
    const int64_t stride = std::abs(evaluate(stride_bytes(loop, side), extents));
    bytes += std::min(saturating_product(extent - 1, stride), INT64_MAX - bytes);
  }
  return bytes;
}

int64_t volume(const Box &box) {
  return std::accumulate(box.begin(), box.end(), int64_t{1}, saturating_product);
}

} // namespace reaxis::core

#include "runtime/core/kernel/footprint.h"

#include "runtime/core/kernel/target.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace reaxis::core {

namespace {

int64_t saturating_product(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}

Footprint trace(const Problem &problem, const Box &box, Side side, int64_t most_gap_bytes) {
  const int64_t element = element_bytes(problem, side);
  Footprint result{.run_bytes = element};
  bool run_is_open = true;
  for (size_t index : loops_by_stride(problem, side)) {
    if (box[index] == 1)
      continue;
    const Loop &loop = problem.loops[index];
    const Size stride = stride_bytes(loop, side);
    const int64_t pitch = std::abs(stride.factor);
    const int64_t gap = pitch - result.run_bytes;
    if (run_is_open && stride.is_constant() && gap >= 0 && gap <= most_gap_bytes &&
        gap % element == 0) {
      result.run_loops.push_back(index);
      result.run_bytes = saturating_product(pitch, box[index]) - gap;
      run_is_open = loop.extent == box[index];
    } else {
      result.row_loops.push_back(index);
      result.row_count = saturating_product(result.row_count, box[index]);
    }
  }
  return result;
}

} // namespace

Footprint footprint(const Problem &problem, const Box &box, Side side) {
  return trace(problem, box, side, 0);
}

Footprint bridged_footprint(const Problem &problem, const Box &box, Side side) {
  return trace(problem, box, side, max_gap_bytes);
}

double rows_per_set(const Problem &problem, const Box &box, Side side, int64_t way_bytes) {
  // The first rows stand for all. Their offsets may wrap, which leaves them in the same set.
  constexpr size_t most_rows = 512;
  std::vector<uint64_t> starts = {0};
  double rows = 1;
  for (size_t index : bridged_footprint(problem, box, side).row_loops) {
    const uint64_t stride = std::abs(stride_bytes(problem.loops[index], side).factor);
    const int64_t steps = stride == 0 ? 1 : box[index];
    rows *= static_cast<double>(steps);
    const size_t inner = starts.size();
    while (starts.size() < most_rows && std::cmp_less(starts.size() / inner, steps))
      starts.push_back(starts[starts.size() - inner] + stride);
  }

  std::map<uint64_t, std::set<uint64_t>> lines_by_set;
  size_t most = 0;
  for (const uint64_t start : starts) {
    std::set<uint64_t> &lines = lines_by_set[start % way_bytes / cache_line_bytes];
    lines.insert(start / cache_line_bytes);
    most = std::max(most, lines.size());
  }
  return static_cast<double>(most) * rows / static_cast<double>(starts.size());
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
  for (const Loop &loop : problem.all_loops()) {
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

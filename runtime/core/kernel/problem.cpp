#include "runtime/core/kernel/problem.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace reaxis::core {
namespace {

constexpr int64_t max_element_bytes = 16;

bool carries_on(const Loop &outer, const Loop &inner) {
  const auto follows = [&](Size outer_stride, Size inner_stride) {
    return divide_exactly(outer_stride, inner.extent) == inner_stride;
  };
  return follows(outer.src_stride_bytes, inner.src_stride_bytes) &&
         follows(outer.dst_stride_bytes, inner.dst_stride_bytes) &&
         std::ranges::equal(outer.operand_strides_bytes, inner.operand_strides_bytes, follows);
}

void turn_round(Loop &loop) {
  loop.src_stride_bytes = -loop.src_stride_bytes;
  loop.dst_stride_bytes = -loop.dst_stride_bytes;
  for (Size &stride : loop.operand_strides_bytes)
    stride = -stride;
}

/// Adds `inner` to the nest, as part of the last loop if that one carries on where it stops.
void append_merging(std::vector<Loop> &loops, Loop inner) {
  if (inner.extent == 1)
    return;
  if (!loops.empty() && carries_on(loops.back(), inner)) {
    inner.extent = loops.back().extent * inner.extent;
    loops.pop_back();
  }
  loops.push_back(std::move(inner));
}

/// Regroups the bytes that are contiguous on both sides into the widest elements that fit.
void widen_element(Problem &problem) {
  std::vector<Loop> &loops = problem.loops;
  append_merging(loops, {problem.src_element_bytes, 1, 1});
  Size run_bytes = 1;
  if (!loops.empty() && loops.back().src_stride_bytes == 1 && loops.back().dst_stride_bytes == 1) {
    run_bytes = loops.back().extent;
    loops.pop_back();
  }
  const int64_t width = std::gcd(run_bytes.factor, max_element_bytes);
  problem.src_element_bytes = width;
  append_merging(loops, {*divide_exactly(run_bytes, width), width, width});
}

} // namespace

std::vector<Loop> Problem::all_loops() const {
  std::vector<Loop> all = loops;
  all.insert(all.end(), summed.begin(), summed.end());
  if (halves)
    all.push_back(*halves);
  return all;
}

int Problem::symbol_count() const {
  uint64_t symbols = 0;
  for (const Loop &loop : all_loops()) {
    symbols |= loop.extent.symbols | loop.src_stride_bytes.symbols | loop.dst_stride_bytes.symbols;
    for (const Size stride : loop.operand_strides_bytes)
      symbols |= stride.symbols;
  }
  return core::symbol_count(symbols);
}

Size Problem::element_count() const {
  Size count = 1;
  for (const Loop &loop : loops)
    count = count * loop.extent;
  return count;
}

std::vector<Loop> simplify(std::vector<Loop> loops) {
  if (std::ranges::any_of(loops, [](const Loop &loop) { return loop.extent == 0; }))
    return {Loop{.operand_strides_bytes = loops.front().operand_strides_bytes}};
  for (Loop &loop : loops)
    if (loop.dst_stride_bytes.factor < 0)
      turn_round(loop);
  std::ranges::sort(loops, std::greater(), [](const Loop &loop) {
    return std::tuple(estimate(loop.dst_stride_bytes), loop.dst_stride_bytes, loop.src_stride_bytes,
                      loop.extent);
  });
  std::vector<Loop> merged;
  for (const Loop &loop : loops)
    append_merging(merged, loop);
  return merged;
}

Problem canonicalise(Problem problem) {
  problem.loops = simplify(std::move(problem.loops));
  for (const Loop &loop : std::exchange(problem.summed, {}))
    append_merging(problem.summed, loop);
  if (problem.epilogue) {
    problem.src_element_bytes = problem.epilogue->source.bytes;
    if (problem.epilogue->ops.empty() && !problem.epilogue->accumulate && problem.is_pointwise())
      problem.epilogue.reset();
  }
  if (!problem.epilogue)
    widen_element(problem);
  return problem;
}

} // namespace reaxis::core

#include "runtime/core/kernel/problem.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace reaxis::core {
namespace {

constexpr int64_t max_element_bytes = 16;

/// Adds `inner` to the nest, as part of the last loop if that one carries on where it stops.
void append_merging(std::vector<Loop> &loops, Loop inner) {
  if (inner.extent == 1)
    return;
  if (!loops.empty()) {
    const Loop &outer = loops.back();
    if (divide_exactly(outer.src_stride_bytes, inner.extent) == inner.src_stride_bytes &&
        divide_exactly(outer.dst_stride_bytes, inner.extent) == inner.dst_stride_bytes) {
      inner.extent = outer.extent * inner.extent;
      loops.pop_back();
    }
  }
  loops.push_back(inner);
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

int Problem::symbol_count() const {
  uint64_t symbols = 0;
  for (const Loop &loop : loops)
    symbols |= loop.extent.symbols | loop.src_stride_bytes.symbols | loop.dst_stride_bytes.symbols;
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
    return {Loop{}};
  for (Loop &loop : loops)
    if (loop.dst_stride_bytes.factor < 0)
      loop = {loop.extent, -loop.src_stride_bytes, -loop.dst_stride_bytes};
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
  if (problem.epilogue) {
    problem.src_element_bytes = problem.epilogue->source.bytes;
    if (problem.epilogue->ops.empty() && !problem.epilogue->accumulate)
      problem.epilogue.reset();
  }
  if (!problem.epilogue)
    widen_element(problem);
  return problem;
}

} // namespace reaxis::core

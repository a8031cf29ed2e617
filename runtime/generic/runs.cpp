#include "runtime/generic/runs.h"

#include "runtime/core/kernel/target.h"
#include "runtime/generic/sizes.h"

#include <algorithm>
#include <span>

namespace reaxis::runtime::generic {
namespace {

/// A shorter loop does not pay for the passes over it.
constexpr int64_t least_run = 16;
/// Of points that each lie in a line of their own, which has to stay in L1 for the next run.
constexpr int64_t longest_scattered_run = 64;

} // namespace

Runs::Runs(const core::Problem &problem, const Arithmetic &arithmetic, const int64_t *extents)
    : problem_(problem), arithmetic_(arithmetic) {
  const auto is_empty = [&](const core::Loop &loop) { return value_of(loop.extent, extents) <= 0; };
  if (std::ranges::any_of(problem.loops, is_empty) || std::ranges::any_of(problem.summed, is_empty))
    return;
  for (const core::Loop &loop : problem.loops)
    if (const int64_t extent = value_of(loop.extent, extents); extent > 1)
      levels_[level_count_++] = {&loop, extent};
  if (level_count_ > 0)
    choose_run(extents);
  run_count_ = 1;
  for (const Level &level : std::span(levels_).first(level_count_))
    run_count_ *= level.count;
}

void Runs::choose_run(const int64_t *extents) {
  const std::span levels = std::span(levels_).first(level_count_);
  const auto distance = [&](const Level &level) {
    return std::abs(value_of(level.loop->src_stride_bytes, extents));
  };
  const auto innermost_long = std::find_if(
      levels.rbegin(), levels.rend(), [](const Level &level) { return level.count >= least_run; });
  auto run = innermost_long == levels.rend() ? std::ranges::max_element(levels, {}, &Level::count)
                                             : innermost_long.base() - 1;
  const bool is_scattered = distance(*run) >= core::cache_line_bytes;
  run->step = std::min(
      {run->count, arithmetic_.longest_run(), is_scattered ? longest_scattered_run : INT64_MAX});
  run->count = core::ceil_div(run->count, run->step);
  runs_per_task_ = core::ceil_div(task_bytes, run->step * problem_.widest_element_bytes());

  // The loop that uses the rest of the source's lines has to come round while they are cached.
  if (const auto nearest = std::ranges::min_element(levels.begin(), run, {}, distance);
      nearest != run && distance(*nearest) < std::min(distance(*run), core::cache_line_bytes)) {
    std::rotate(nearest, nearest + 1, run + 1);
    --run;
  }
  run_level_ = run - levels.begin();
}

void Runs::advance(Run &run, const core::Loop &loop, int64_t count, const int64_t *extents) {
  run.src.first += count * value_of(loop.src_stride_bytes, extents);
  run.dst.first += count * value_of(loop.dst_stride_bytes, extents);
  for (size_t index = 0; index < loop.operand_strides_bytes.size(); ++index)
    run.operands[index].first += count * value_of(loop.operand_strides_bytes[index], extents);
}

void Runs::run(const std::byte *src, std::byte *dst, const core::KernelParams &params,
               int64_t first_task, int64_t end_task) const {
  first_task = std::max<int64_t>(first_task, 0);
  if (first_task >= std::min(end_task, task_count()))
    return;
  const int64_t *extents = params.extents;
  Run run{1, {src}, {dst}};
  for (size_t index = 0; index < arithmetic_.operand_count(); ++index)
    run.operands[index].first = static_cast<const std::byte *>(params.operands[index]);
  const auto go_to_first = [&](const core::Loop &loop) {
    run.src.first += first_offset(loop.extent, loop.src_stride_bytes, extents);
    for (size_t index = 0; index < loop.operand_strides_bytes.size(); ++index)
      run.operands[index].first +=
          first_offset(loop.extent, loop.operand_strides_bytes[index], extents);
  };
  std::ranges::for_each(problem_.loops, go_to_first);
  std::ranges::for_each(problem_.summed, go_to_first);
  if (problem_.halves)
    go_to_first(*problem_.halves);
  if (level_count_ == 0)
    return arithmetic_.move(run, params);

  const Level &cut = levels_[run_level_];
  const int64_t extent = value_of(cut.loop->extent, extents);
  run.src.stride_bytes = value_of(cut.loop->src_stride_bytes, extents);
  run.dst.stride_bytes = value_of(cut.loop->dst_stride_bytes, extents);
  for (size_t index = 0; index < arithmetic_.operand_count(); ++index)
    run.operands[index].stride_bytes = value_of(cut.loop->operand_strides_bytes[index], extents);

  std::array<int64_t, max_levels> indices;
  const auto step = [&](size_t level, int64_t count) {
    indices[level] += count;
    advance(run, *levels_[level].loop, count * levels_[level].step, extents);
  };
  const int64_t first = first_task * runs_per_task_;
  const int64_t end = end_task < task_count() ? end_task * runs_per_task_ : run_count_;
  std::fill_n(indices.begin(), level_count_, 0);
  size_t level = level_count_;
  for (int64_t rest = first; rest != 0; rest /= levels_[level].count) {
    --level;
    step(level, rest % levels_[level].count);
  }
  for (int64_t index = first;;) {
    run.length = std::min(cut.step, extent - indices[run_level_] * cut.step);
    arithmetic_.move(run, params);
    if (++index == end)
      return;
    for (level = level_count_ - 1; indices[level] + 1 == levels_[level].count; --level)
      step(level, -indices[level]);
    step(level, 1);
  }
}

} // namespace reaxis::runtime::generic

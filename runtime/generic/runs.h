// Cuts the nest of a Problem with arithmetic into Runs, and walks them.

#pragma once

#include "runtime/generic/arithmetic.h"

namespace reaxis::runtime::generic {

/// It allocates nothing, so a Problem with symbols can make one for each call.
class Runs {
public:
  /// `problem` is canonical, and with these `extents` its element count does not overflow. Both it
  /// and its `arithmetic` must outlive this.
  Runs(const core::Problem &problem, const Arithmetic &arithmetic, const int64_t *extents);

  int64_t task_count() const { return core::ceil_div(run_count_, runs_per_task_); }
  /// Runs those of the tasks `[first_task, end_task)` that exist.
  void run(const std::byte *src, std::byte *dst, const core::KernelParams &params,
           int64_t first_task, int64_t end_task) const;

private:
  /// Each has an extent of 2 or more, or is the one that is cut into runs.
  static constexpr size_t max_levels = 64;

  struct Level {
    const core::Loop *loop;
    int64_t count;
    int64_t step = 1; ///< In points.
  };

  void choose_run(const int64_t *extents);
  /// Moves `run` by `count` points along `loop`.
  static void advance(Run &run, const core::Loop &loop, int64_t count, const int64_t *extents);

  const core::Problem &problem_;
  const Arithmetic &arithmetic_;
  std::array<Level, max_levels> levels_; ///< Outermost first.
  size_t level_count_ = 0;
  size_t run_level_ = 0; ///< If there are any.
  int64_t run_count_ = 0;
  int64_t runs_per_task_ = 1;
};

} // namespace reaxis::runtime::generic

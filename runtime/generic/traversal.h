// Cuts the nest of a plain copy into Blocks, picks their Mover, and walks them.

#pragma once

#include "runtime/core/kernel/problem.h"
#include "runtime/generic/block.h"

#include <array>

namespace reaxis::runtime::generic {

/// It allocates nothing, so a Problem with symbols can make one for each call.
class Traversal {
public:
  /// `problem` is canonical, and with these `extents` its element count does not overflow.
  Traversal(const core::Problem &problem, const int64_t *extents);

  int64_t task_count() const { return task_count_; }
  /// Runs those of the tasks `[first_task, end_task)` that exist.
  void run(const std::byte *src, std::byte *dst, int64_t first_task, int64_t end_task) const;

private:
  class Planner;

  /// Each has an extent of 2 or more.
  static constexpr size_t max_loops = 64;
  static constexpr int64_t max_side = 128;

  /// A loop over elements at first, and over blocks once it is planned.
  struct Loop {
    int64_t extent;
    int64_t src_stride_bytes;
    int64_t dst_stride_bytes;
    /// The count of the Block that holds a piece of this loop, if one does, with its values.
    int64_t Block::*cut;
    int64_t full_count;
    int64_t last_count;
  };

  void turn_round(Loop &loop);

  Mover mover_ = nullptr;
  Block block_;
  int64_t src_origin_bytes_ = 0; ///< From the lowest address to the first cell.
  int64_t dst_origin_bytes_ = 0;
  int64_t block_count_ = 0;
  int64_t blocks_per_task_ = 1;
  int64_t task_count_ = 0;
  size_t loop_count_ = 0;
  std::array<Loop, max_loops> loops_; ///< Outermost first.
  std::array<int64_t, max_side> row_dst_offsets_;
  std::array<int64_t, max_side> column_src_offsets_;
};

} // namespace reaxis::runtime::generic

#include "runtime/generic/traversal.h"

#include "runtime/generic/movers.h"
#include "runtime/generic/sizes.h"

#include <algorithm>
#include <span>
#include <utility>

namespace reaxis::runtime::generic {
namespace {

constexpr int64_t longest_cell_bytes = 64 << 10;
constexpr int64_t block_bytes = 32 << 10;
/// A shorter run of pixels does better as part of a row or a column.
constexpr int64_t shortest_pixel_run = 8;

} // namespace

/// Moves loops, whole or in pieces, from the nest into the block: first the cell's, then those of
/// its rows and columns. A loop taken whole is left with an extent of 1.
class Traversal::Planner {
public:
  Planner(Traversal &traversal, const core::Problem &problem)
      : traversal_(traversal), block_(traversal.block_),
        loops_(traversal.loops_.data(), traversal.loop_count_), width_(problem.src_element_bytes),
        cell_bytes_(width_) {
    block_.run_src_stride_bytes = block_.run_dst_stride_bytes = width_;
    traversal.mover_ = take_cell();
    take_rows_and_columns();
    if (!traversal.mover_)
      traversal.mover_ = width_ <= 8 && block_.row_src_stride_bytes == width_ &&
                                 block_.column_dst_stride_bytes == width_
                             ? transpose_mover(width_)
                             : copy_mover();
  }

  int64_t bytes_per_block() const { return cell_bytes_ * block_.rows * block_.columns; }

private:
  /// The rows or the columns of the block.
  struct Side {
    int64_t Block::*count;
    int64_t Loop::*even_stride;   ///< On this side of the copy they are evenly spaced,
    int64_t Loop::*tabled_stride; ///< and on this side they follow `offsets`.
    int64_t &stride_bytes;
    int64_t *offsets;
    bool open = true;
  };

  static bool is_free(const Loop &loop) { return loop.extent > 1 && !loop.cut; }

  /// The innermost free loop that `fits`, or null.
  template <typename Fits>
  Loop *find(Fits fits) {
    for (size_t index = loops_.size(); index-- > 0;)
      if (is_free(loops_[index]) && fits(loops_[index]))
        return &loops_[index];
    return nullptr;
  }

  /// Turns `loop` round if it walks the source backwards.
  void read_forwards(Loop &loop) {
    if (loop.src_stride_bytes < 0)
      traversal_.turn_round(loop);
  }

  /// Multiplies the block's `count` by up to `piece` iterations of `loop`.
  void take(Loop &loop, int64_t Block::*count, int64_t piece) {
    const int64_t unit = block_.*count;
    if (piece >= loop.extent) {
      block_.*count *= std::exchange(loop.extent, 1);
      return;
    }
    const int64_t pieces = core::ceil_div(loop.extent, piece);
    loop = {pieces,
            loop.src_stride_bytes * piece,
            loop.dst_stride_bytes * piece,
            count,
            unit * piece,
            unit * (loop.extent - (pieces - 1) * piece)};
    block_.*count *= piece;
  }

  void take_run(Loop &loop, int64_t longest) {
    block_.run_src_stride_bytes = loop.src_stride_bytes;
    block_.run_dst_stride_bytes = loop.dst_stride_bytes;
    take(loop, &Block::run_length, longest);
    cell_bytes_ *= block_.run_length;
  }

  /// Takes `run` as pixels if there is a Mover for them. Without `channels` each has one.
  Mover take_pixels(Pixels change, Loop *run, Loop *channels) {
    if (!run || (channels && run->extent < shortest_pixel_run))
      return nullptr;
    const Mover mover = pixel_mover(change, channels ? channels->extent : 1, width_);
    if (!mover)
      return nullptr;
    if (channels) {
      if (change != Pixels::interleave)
        read_forwards(*channels);
      // These pixels are written from their lowest address too.
      if (change == Pixels::reverse_channels)
        traversal_.dst_origin_bytes_ -= (channels->extent - 1) * width_;
      block_.plane_stride_bytes =
          change == Pixels::interleave ? channels->src_stride_bytes : channels->dst_stride_bytes;
      cell_bytes_ *= std::exchange(channels->extent, 1);
    }
    take_run(*run, longest_cell_bytes / cell_bytes_);
    return mover;
  }

  /// Null if a cell is a single element.
  Mover take_cell() {
    if (loops_.empty() || loops_.back().dst_stride_bytes != width_)
      return nullptr;
    Loop &last = loops_.back();
    const int64_t pixel_bytes = last.extent * width_;
    const auto pixel_run = [&](int64_t src_stride_bytes) {
      return find([&](const Loop &loop) {
        return loop.dst_stride_bytes == pixel_bytes && loop.src_stride_bytes == src_stride_bytes;
      });
    };

    if (last.src_stride_bytes == width_) {
      if (const Mover mover = take_pixels(Pixels::reverse_run, pixel_run(-pixel_bytes), &last))
        return mover;
      take_run(last, longest_cell_bytes / width_);
      return copy_mover();
    }
    if (last.src_stride_bytes == -width_) {
      const Mover mover = take_pixels(Pixels::reverse_channels, pixel_run(pixel_bytes), &last);
      return mover ? mover : take_pixels(Pixels::reverse_run, &last, nullptr);
    }
    if (const Mover mover = take_pixels(Pixels::interleave, pixel_run(width_), &last))
      return mover;
    Loop *channels = find([&](const Loop &loop) {
      return std::abs(loop.src_stride_bytes) == width_ &&
             loop.extent * width_ == last.src_stride_bytes;
    });
    return channels ? take_pixels(Pixels::deinterleave, &last, channels) : nullptr;
  }

  /// Lets `side` span `loop` too, up to a count of about `limit`.
  void extend(Side &side, Loop *loop, int64_t limit) {
    const int64_t count = block_.*side.count;
    side.open = loop && 2 * count <= limit;
    if (!side.open)
      return;
    if (side.count == &Block::rows)
      read_forwards(*loop);
    if (count == 1)
      side.stride_bytes = loop->*side.even_stride;
    side.open = loop->extent <= std::min(2 * limit, max_side) / count;
    const int64_t piece = side.open ? loop->extent : limit / count;
    for (int64_t index = count; index < count * piece; ++index)
      side.offsets[index] = side.offsets[index - count] + loop->*side.tabled_stride;
    take(*loop, side.count, piece);
  }

  void take_rows_and_columns() {
    Side rows{&Block::rows, &Loop::src_stride_bytes, &Loop::dst_stride_bytes,
              block_.row_src_stride_bytes, traversal_.row_dst_offsets_.data()};
    Side columns{&Block::columns, &Loop::dst_stride_bytes, &Loop::src_stride_bytes,
                 block_.column_dst_stride_bytes, traversal_.column_src_offsets_.data()};
    rows.offsets[0] = columns.offsets[0] = 0;
    int64_t limit = max_side;
    while (limit > 1 && limit * limit * cell_bytes_ > block_bytes)
      limit /= 2;

    extend(columns, find([](const Loop &) { return true; }), limit);
    Loop *nearest = nullptr;
    for (Loop &loop : loops_)
      if (is_free(loop) &&
          (!nearest || std::abs(loop.src_stride_bytes) <= std::abs(nearest->src_stride_bytes)))
        nearest = &loop;
    extend(rows, nearest, limit);

    while (rows.open || columns.open) {
      Side &side = !columns.open || (rows.open && block_.rows < block_.columns) ? rows : columns;
      const int64_t count = block_.*side.count;
      const auto continues = [&](const Loop &loop) {
        const int64_t stride_bytes = std::abs(loop.*side.even_stride);
        return stride_bytes % count == 0 && stride_bytes / count == side.stride_bytes;
      };
      extend(side, find(continues), limit);
    }
  }

  Traversal &traversal_;
  Block &block_;
  std::span<Loop> loops_;
  int64_t width_;
  int64_t cell_bytes_;
};

void Traversal::turn_round(Loop &loop) {
  src_origin_bytes_ += (loop.extent - 1) * loop.src_stride_bytes;
  dst_origin_bytes_ += (loop.extent - 1) * loop.dst_stride_bytes;
  loop.src_stride_bytes = -loop.src_stride_bytes;
  loop.dst_stride_bytes = -loop.dst_stride_bytes;
}

Traversal::Traversal(const core::Problem &problem, const int64_t *extents) {
  for (const core::Loop &loop : problem.loops)
    if (value_of(loop.extent, extents) == 0)
      return;
  for (const core::Loop &given : problem.loops) {
    Loop loop{value_of(given.extent, extents), value_of(given.src_stride_bytes, extents),
              value_of(given.dst_stride_bytes, extents)};
    if (loop.extent == 1)
      continue;
    src_origin_bytes_ += first_offset(given.extent, given.src_stride_bytes, extents);
    if (loop.dst_stride_bytes < 0)
      turn_round(loop);
    loops_[loop_count_++] = loop;
  }

  blocks_per_task_ = core::ceil_div(task_bytes, Planner(*this, problem).bytes_per_block());
  const auto taken_whole = [](const Loop &loop) { return loop.extent == 1; };
  loop_count_ -= std::ranges::remove_if(std::span(loops_).first(loop_count_), taken_whole).size();
  block_count_ = 1;
  for (size_t index = 0; index < loop_count_; ++index)
    block_count_ *= loops_[index].extent;
  task_count_ = core::ceil_div(block_count_, blocks_per_task_);
}

void Traversal::run(const std::byte *src, std::byte *dst, int64_t first_task,
                    int64_t end_task) const {
  first_task = std::max<int64_t>(first_task, 0);
  if (first_task >= std::min(end_task, task_count_))
    return;
  const int64_t first_block = first_task * blocks_per_task_;
  const int64_t end_block = end_task < task_count_ ? end_task * blocks_per_task_ : block_count_;

  Block block = block_;
  block.src = src + src_origin_bytes_;
  block.dst = dst + dst_origin_bytes_;
  block.row_dst_offsets = row_dst_offsets_.data();
  block.column_src_offsets = column_src_offsets_.data();

  std::array<int64_t, max_loops> indices;
  const auto advance = [&](size_t level, int64_t steps) {
    const Loop &loop = loops_[level];
    indices[level] += steps;
    block.src += steps * loop.src_stride_bytes;
    block.dst += steps * loop.dst_stride_bytes;
    if (loop.cut)
      block.*loop.cut = indices[level] + 1 == loop.extent ? loop.last_count : loop.full_count;
  };
  std::fill_n(indices.begin(), loop_count_, 0);
  size_t level = loop_count_;
  for (int64_t rest = first_block; rest != 0; rest /= loops_[level].extent) {
    --level;
    advance(level, rest % loops_[level].extent);
  }

  mover_(block);
  for (int64_t index = first_block + 1; index < end_block; ++index) {
    for (level = loop_count_ - 1; indices[level] + 1 == loops_[level].extent; --level)
      advance(level, -indices[level]);
    advance(level, 1);
    mover_(block);
  }
}

} // namespace reaxis::runtime::generic

// Kernels never overlap their two sides, so they work between the tensor and scratch memory.
//
// Whatever fits there goes through it whole, as a *slab*. A larger square swaps its tiles. A larger
// rectangle has its long side cut into strips, and with that side as the rows it takes three steps:
//
//     [R/r, r, C]  --slabs-->  [R/r, C, r]  --cycles-->  [C, R/r, r]  --widening-->  [C, R]
//
// The second moves blocks of r cells along the cycles of their permutation. The third makes room in
// each row for the R % r that were left over. With the long side as the columns it is the same
// backwards.

#include "runtime/plan/in_place.h"

#include "runtime/plan/execution.h"
#include "runtime/process/thread_pool.h"

#include <cmath>
#include <cstring>

namespace reaxis::runtime {
namespace {

using core::cache_line_bytes;
using core::ceil_div;
using Scratch = std::span<std::byte>;

constexpr int64_t least_workspace_bytes = 4 << 20;
/// What one thread moves at a time, if it has the choice. Two of them stay in any L2.
constexpr int64_t slab_bytes = 192 << 10;
/// Smaller, since the tensor's own rows pass through L2 beside the two.
constexpr int64_t most_tile_bytes = 128 << 10;
/// Memory serves scattered blocks of the first size nearly as fast as a stream, and those of the
/// second not too badly.
constexpr int64_t swapped_bytes = 2048, least_block_bytes = 256;

void prefetch(const std::byte *bytes, int64_t count) {
  for (int64_t offset = 0; offset < count; offset += cache_line_bytes)
    __builtin_prefetch(bytes + offset);
}

/// Rows that are too short and too far apart for the hardware to prefetch.
class Tile {
public:
  Tile(std::byte *data, int64_t rows, int64_t row_bytes, int64_t pitch)
      : data_(data), rows_(rows), row_bytes_(row_bytes), pitch_(pitch),
        lead_rows_(std::min(rows, ceil_div(lead_bytes, row_bytes))) {}

  /// Asks for the rows that `exchange` needs before its own prefetches arrive.
  void prefetch_start() const {
    for (int64_t row = 0; row < lead_rows_; ++row)
      prefetch(data_ + row * pitch_, row_bytes_);
  }

  /// Saves the rows to the dense `saved`, and replaces them from the dense `fresh`. A prefetch for
  /// each line moved keeps memory busy, where a burst for each row would stall and then idle.
  template <bool saves, bool replaces>
  void exchange(std::byte *saved, const std::byte *fresh) const {
    const int64_t bytes = row_bytes_;
    for (int64_t row = 0; row < rows_; ++row, saved += bytes, fresh += bytes) {
      std::byte *at = data_ + row * pitch_;
      const std::byte *ahead = row + lead_rows_ < rows_ ? at + lead_rows_ * pitch_ : at;
      const auto move = [&](int64_t offset, int64_t count) {
        __builtin_prefetch(ahead + offset);
        if constexpr (saves)
          std::memcpy(saved + offset, at + offset, count);
        if constexpr (replaces)
          std::memcpy(at + offset, fresh + offset, count);
      };
      int64_t done = 0;
      for (; done + cache_line_bytes <= bytes; done += cache_line_bytes)
        move(done, cache_line_bytes);
      __builtin_prefetch(ahead + bytes - 1);
      if (done < bytes)
        move(done, bytes - done);
    }
  }

private:
  /// About what memory delivers in the time of one miss.
  static constexpr int64_t lead_bytes = 4096;

  std::byte *data_;
  int64_t rows_, row_bytes_, pitch_, lead_rows_;
};

/// The threads of a call, and the workspace that they share out.
class Crew {
public:
  Crew(Scratch workspace, int64_t threads, const reaxis_call &call)
      : workspace_(workspace.subspan(-uintptr_t(workspace.data()) % cache_line_bytes)),
        threads_(threads), call_(call) {}

  Scratch workspace() const { return workspace_; }
  int64_t capacity_bytes() const {
    return std::ssize(workspace_) / cache_line_bytes * cache_line_bytes;
  }
  int64_t threads() const { return threads_; }

  /// Calls `work(item, scratch)` for each item below `count`, on as many threads as can have
  /// `scratch_bytes` each. One can.
  template <typename Work>
  void share(int64_t count, int64_t scratch_bytes, const Work &work) const {
    const int64_t pitch =
        ceil_div(std::max<int64_t>(scratch_bytes, 1), cache_line_bytes) * cache_line_bytes;
    std::atomic<int64_t> next = 0;
    auto member = [&](size_t index) {
      for (int64_t item = next++; item < count; item = next++)
        work(item, workspace_.data() + int64_t(index) * pitch);
    };
    const auto body = [](void *self, size_t index) {
      (*static_cast<decltype(member) *>(self))(index);
    };
    const int64_t members = std::min({threads_, count, capacity_bytes() / pitch});
    if (members <= 1)
      member(0);
    else if (call_.parallel_for)
      call_.parallel_for(call_.parallel_for_context, body, &member, members);
    else
      run_on_pool(int(members), body, &member, members);
  }

  /// Of bytes that do not overlap.
  void swap(std::byte *left, std::byte *right, int64_t bytes) const {
    constexpr int64_t piece_bytes = 16 << 10;
    share(ceil_div(bytes, piece_bytes), piece_bytes, [&](int64_t piece, std::byte *scratch) {
      const int64_t at = piece * piece_bytes, count = std::min(piece_bytes, bytes - at);
      std::memcpy(scratch, left + at, count);
      std::memcpy(left + at, right + at, count);
      std::memcpy(right + at, scratch, count);
    });
  }

private:
  Scratch workspace_;
  int64_t threads_;
  const reaxis_call &call_;
};

/// One core::InPlaceMove with the extents of a call.
class Move {
public:
  Move(const Plan &plan, const core::InPlaceMove &move, std::span<const int64_t> extents,
       const Crew &crew)
      : plan_(plan), move_(move), crew_(crew), batch_(evaluate(move.batch, extents)),
        rows_(evaluate(move.rows, extents)), columns_(evaluate(move.columns, extents)),
        cell_(evaluate(move.cell_bytes, extents)), matrix_bytes_(rows_ * columns_ * cell_) {}

  void run(std::byte *data) const {
    using enum core::InPlaceMove::Kind;
    if (rows_ == 1 || (move_.kind == transpose && columns_ == 1))
      return;
    if (move_.kind == roll)
      return roll_all(data);
    if (matrix_bytes_ <= crew_.capacity_bytes())
      return through_slabs(data, batch_, rows_, columns_);
    for (std::byte *matrix = data; matrix != data + batch_ * matrix_bytes_;
         matrix += matrix_bytes_) {
      if (move_.kind == flip)
        swap_ends(matrix);
      else if (cell_ >= swapped_bytes / 2)
        follow_cycles(matrix, rows_, columns_, cell_);
      else if (rows_ == columns_)
        swap_tiles(matrix);
      else
        rows_ > columns_ ? transpose_tall(matrix) : transpose_wide(matrix);
    }
  }

private:
  /// The move itself, out of place, on a dense tensor.
  void kernel(const std::byte *src, std::byte *dst, int64_t batch, int64_t rows,
              int64_t columns) const {
    const std::array extents{batch, rows, columns, cell_ / move_.cell_bytes.factor};
    run_kernel(plan_, move_.stage, src, dst, extents, 2 * batch * rows * columns * cell_);
  }

  void through_slabs(std::byte *data, int64_t batch, int64_t rows, int64_t columns) const {
    const int64_t bytes = rows * columns * cell_;
    const int64_t each = std::clamp<int64_t>(slab_bytes / bytes, 1, batch);
    crew_.share(ceil_div(batch, each), each * bytes, [&](int64_t slab, std::byte *scratch) {
      const int64_t count = std::min(each, batch - slab * each);
      std::byte *at = data + slab * each * bytes;
      std::memcpy(scratch, at, count * bytes);
      kernel(scratch, at, count, rows, columns);
    });
  }

  void swap_ends(std::byte *data) const {
    const int64_t half = rows_ / 2, each = slab_bytes / cell_;
    for (int64_t row = 0; each == 0 && row < half; ++row)
      crew_.swap(data + row * cell_, data + (rows_ - 1 - row) * cell_, cell_);
    crew_.share(
        each == 0 ? 0 : ceil_div(half, each), each * cell_, [&](int64_t slab, std::byte *scratch) {
          const int64_t first = slab * each, count = std::min(each, half - first);
          std::byte *low = data + first * cell_, *high = data + (rows_ - first - count) * cell_;
          std::memcpy(scratch, low, count * cell_);
          kernel(high, low, 1, count, 1);
          kernel(scratch, high, 1, count, 1);
        });
  }

  /// Rows of the tensor may all fall in one set of a cache, so only whole ones are copied, and the
  /// kernel stays within scratch memory, whose pitch is an odd number of lines.
  void swap_tiles(std::byte *data) const {
    const int64_t unit = std::max<int64_t>(cache_line_bytes / cell_, 1);
    const int64_t side = unit * ((std::llround(std::sqrt(most_tile_bytes / cell_)) / unit - 1) | 1);
    const int64_t tile_bytes = side * side * cell_, pitch = rows_ * cell_,
                  count = ceil_div(rows_, side);
    crew_.share(count * count, 2 * tile_bytes, [&](int64_t tile, std::byte *in) {
      const int64_t top = tile / count * side, left = tile % count * side;
      if (top > left)
        return;
      const int64_t height = std::min(side, rows_ - top), width = std::min(side, rows_ - left);
      std::byte *upper = data + top * pitch + left * cell_,
                *lower = data + left * pitch + top * cell_;
      std::byte *out = in + tile_bytes;
      const Tile above{upper, height, width * cell_, pitch},
          below{lower, width, height * cell_, pitch};
      above.exchange<true, false>(in, out);
      below.prefetch_start();
      kernel(in, out, 1, height, width);
      if (top == left)
        return below.exchange<false, true>(in, out);
      below.exchange<true, true>(in, out);
      above.prefetch_start();
      kernel(in, out, 1, width, height);
      above.exchange<false, true>(in, out);
    });
  }

  /// Transposes `[rows, columns]` blocks. Each thread takes its own part of every block.
  void follow_cycles(std::byte *data, int64_t rows, int64_t columns, int64_t bytes) const {
    const int64_t count = rows * columns, mark_bytes = ceil_div(count, 8);
    const int64_t part_bytes =
        std::clamp(ceil_div(bytes, crew_.threads() * cache_line_bytes) * cache_line_bytes,
                   2 * least_block_bytes, slab_bytes);
    const auto source_of = [&](int64_t place) { return place % rows * columns + place / rows; };
    crew_.share(ceil_div(bytes, part_bytes), part_bytes + mark_bytes,
                [&](int64_t part, std::byte *saved) {
                  const int64_t length = std::min(part_bytes, bytes - part * part_bytes);
                  const auto block = [&](int64_t place) {
                    return data + place * bytes + part * part_bytes;
                  };
                  std::byte *marks = saved + part_bytes;
                  std::memset(marks, 0, mark_bytes);
                  for (int64_t start = 0; start < count; ++start) {
                    if ((marks[start / 8] >> start % 8 & std::byte{1}) != std::byte{0} ||
                        source_of(start) == start)
                      continue;
                    std::memcpy(saved, block(start), length);
                    int64_t place = start;
                    for (int64_t from = source_of(start), next = 0; from != start;
                         place = from, from = next) {
                      next = source_of(from);
                      prefetch(block(next), std::min(length, swapped_bytes));
                      std::memcpy(block(place), block(from), length);
                      marks[from / 8] |= std::byte{1} << from % 8;
                    }
                    std::memcpy(block(place), saved, length);
                  }
                });
  }

  /// The width of the strips of the long side: one that divides it, if there is one that serves.
  int64_t strip_width() const {
    const auto [short_side, long_side] = std::minmax(rows_, columns_);
    const int64_t room = crew_.capacity_bytes() / (short_side * cell_);
    const int64_t wanted = std::max(swapped_bytes / cell_, slab_bytes / (short_side * cell_));
    const int64_t least = ceil_div(least_block_bytes, cell_);
    const int64_t most =
        std::min({room, long_side, std::max(least, std::min(wanted, room / crew_.threads()))});
    for (int64_t width = most; width >= std::max(least, most / 4); --width)
      if (long_side % width == 0)
        return width;
    return most;
  }

  void transpose_tall(std::byte *data) const {
    const int64_t width = strip_width(), strips = rows_ / width, rest = rows_ % width;
    const int64_t kept_bytes = strips * width * cell_, rest_bytes = rest * cell_;
    through_slabs(data, strips, width, columns_);
    follow_cycles(data, strips, columns_, width * cell_);
    if (rest == 0)
      return;
    std::byte *ends = crew_.workspace().data();
    kernel(data + columns_ * kept_bytes, ends, 1, rest, columns_);
    for (int64_t row = columns_; row-- > 0;) {
      std::byte *at = data + row * (kept_bytes + rest_bytes);
      std::memmove(at, data + row * kept_bytes, kept_bytes);
      std::memcpy(at + kept_bytes, ends + row * rest_bytes, rest_bytes);
    }
  }

  void transpose_wide(std::byte *data) const {
    const int64_t width = strip_width(), strips = columns_ / width, rest = columns_ % width;
    const int64_t kept_bytes = strips * width * cell_, rest_bytes = rest * cell_;
    if (rest > 0) {
      std::byte *ends = crew_.workspace().data();
      for (int64_t row = 0; row < rows_; ++row) {
        const std::byte *at = data + row * (kept_bytes + rest_bytes);
        std::memcpy(ends + row * rest_bytes, at + kept_bytes, rest_bytes);
        std::memmove(data + row * kept_bytes, at, kept_bytes);
      }
      kernel(ends, data + rows_ * kept_bytes, 1, rows_, rest);
    }
    follow_cycles(data, rows_, strips, width * cell_);
    through_slabs(data, strips, rows_, width);
  }

  /// Exchanges the first `head` bytes with the `tail` after them. `scratch` holds the shorter.
  static void rotate(std::byte *data, int64_t head, int64_t tail, std::byte *scratch) {
    if (head <= tail) {
      std::memcpy(scratch, data, head);
      std::memmove(data, data + head, tail);
      std::memcpy(data + tail, scratch, head);
    } else {
      std::memcpy(scratch, data + head, tail);
      std::memmove(data + tail, data, head);
      std::memcpy(data, scratch, tail);
    }
  }

  void roll_all(std::byte *data) const {
    const int64_t tail = (move_.shift % rows_ + rows_) % rows_ * cell_, head = matrix_bytes_ - tail;
    if (tail == 0)
      return;
    if (std::min(head, tail) > crew_.capacity_bytes()) {
      for (int64_t matrix = 0; matrix < batch_; ++matrix)
        rotate_far(data + matrix * matrix_bytes_, head, tail);
      return;
    }
    const int64_t each = ceil_div(slab_bytes, matrix_bytes_);
    crew_.share(
        ceil_div(batch_, each), std::min(head, tail), [&](int64_t slab, std::byte *scratch) {
          for (int64_t matrix = slab * each; matrix < std::min(batch_, (slab + 1) * each); ++matrix)
            rotate(data + matrix * matrix_bytes_, head, tail, scratch);
        });
  }

  /// Each swap puts the shorter part, or as much of the longer, where it belongs.
  void rotate_far(std::byte *data, int64_t head, int64_t tail) const {
    while (std::min(head, tail) > crew_.capacity_bytes()) {
      const int64_t bytes = std::min(head, tail);
      crew_.swap(data, data + head, bytes);
      (head <= tail ? tail : head) -= bytes;
      data += bytes;
    }
    rotate(data, head, tail, crew_.workspace().data());
  }

  const Plan &plan_;
  const core::InPlaceMove &move_;
  const Crew &crew_;
  int64_t batch_, rows_, columns_, cell_, matrix_bytes_;
};

} // namespace

int64_t in_place_workspace_bytes(int64_t tensor_bytes) {
  return tensor_bytes < least_workspace_bytes - 2 * cache_line_bytes
             ? tensor_bytes + 2 * cache_line_bytes
             : std::max(tensor_bytes / 16, least_workspace_bytes);
}

void run_in_place(const Plan &plan, std::byte *data, std::span<const int64_t> extents,
                  std::span<std::byte> workspace, int64_t threads, const reaxis_call &call) {
  const Crew crew(workspace, threads, call);
  for (const core::InPlaceMove &move : plan.in_place_moves())
    Move(plan, move, extents, crew).run(data);
}

} // namespace reaxis::runtime

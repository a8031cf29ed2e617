#include "dialects/Buffer/Shares.h"

#include "runtime/core/kernel/target.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::reaxis {

namespace {

/// Products of counts up to this cannot overflow.
constexpr int64_t maxCount = 1 << 30;
constexpr int64_t lineBytes = core::cache_line_bytes;
/// Bounds the code of one step, whatever the schedule.
constexpr int64_t maxLinesPerStep = 64;
/// Hardware follows a limited number of streams, and only one in a page.
constexpr int64_t maxStreams = 9;
constexpr int64_t minStreamBytes = 4096;
constexpr int64_t maxShares = 1024;

/// The lines of a block as a grid, of which each step asks for one box, its share.
struct LineGrid {
  struct Axis {
    int64_t count = 1;
    core::Size strideBytes;
    int64_t share = 1;

    int64_t shareCount() const { return core::ceil_div(count, share); }
  };

  SmallVector<Axis> axes; ///< In the order in which they advance.
  int64_t spanBytes = 0;  ///< Of each contiguous part of the block.

  int64_t shareCount() const {
    return llvm::product_of(llvm::map_range(axes, std::mem_fn(&Axis::shareCount)));
  }
  int64_t linesPerShare() const {
    return llvm::product_of(llvm::map_range(axes, [](const Axis &axis) { return axis.share; }));
  }
  /// Then its lines are the first axis, and advance before the streams do.
  bool hasShortSpan() const { return spanBytes <= 4 * lineBytes; }
};

using Axis = LineGrid::Axis;

/// Whether equal steps of `step` go much further than `count`.
bool overshoots(int64_t count, int64_t step) {
  return core::ceil_div(count, step) * step * 8 > count * 9;
}

/// The lines of one span, then the rows, by rising stride.
LineGrid findLines(const core::Problem &problem, const core::Box &block, core::Side side) {
  LineGrid grid{{Axis{}}, core::element_bytes(problem, side)};
  bool rowsStartOnLines = true;
  for (size_t loop : core::loops_by_stride(problem, side)) {
    core::Size stride = core::stride_bytes(problem.loops[loop], side);
    stride.factor = std::abs(stride.factor);
    if (stride.is_constant() && stride.factor < grid.spanBytes + lineBytes) {
      grid.spanBytes += (block[loop] - 1) * stride.factor;
    } else if (block[loop] > 1) {
      grid.axes.push_back({block[loop], stride});
      rowsStartOnLines &= stride.factor % lineBytes == 0;
    }
  }
  const int64_t slack = rowsStartOnLines || grid.hasShortSpan() ? 0 : lineBytes / 2;
  grid.axes.front() = {core::ceil_div(grid.spanBytes + slack, lineBytes), lineBytes};
  return grid;
}

/// Splits up to `wanted` streams off the outermost axes, and makes them advance first.
void splitIntoStreams(LineGrid &grid, int64_t wanted) {
  SmallVector<Axis> streams;
  for (Axis &axis : llvm::reverse(grid.axes)) {
    int64_t count = std::min(wanted, axis.count);
    while (count > 1 && overshoots(axis.count, count))
      --count;
    if (count <= 1)
      continue;
    axis.count = core::ceil_div(axis.count, count);
    streams.push_back({count, axis.strideBytes * axis.count});
    wanted /= count;
  }
  grid.axes.insert(grid.axes.begin() + (grid.hasShortSpan() ? 1 : 0), streams.begin(),
                   streams.end());
}

/// Grows the share from the first axis until there are no more shares than steps.
void divideAmong(LineGrid &grid, int64_t stepCount) {
  for (Axis &axis : grid.axes) {
    const int64_t most = std::min(axis.count, maxLinesPerStep / grid.linesPerShare());
    while (axis.share < most &&
           (grid.shareCount() > stepCount || overshoots(axis.count, axis.share)))
      ++axis.share;
  }
}

LineGrid planGrid(const core::Problem &problem, core::Box block, core::Side side,
                  int64_t stepCount) {
  // A block so large that counts could overflow gains nothing from being fetched to its end.
  while (core::volume(block) > maxCount) {
    int64_t &longest = *llvm::max_element(block);
    longest = core::ceil_div(longest, 2);
  }

  // Some numbers of streams divide among the steps with less to spare than others.
  const LineGrid lines = findLines(problem, block, side);
  const int64_t most =
      std::clamp<int64_t>(lines.shareCount() * lineBytes / minStreamBytes, 1, maxStreams);
  LineGrid best;
  for (int64_t streams = most; streams > most / 2; --streams) {
    LineGrid candidate = lines;
    splitIntoStreams(candidate, streams);
    divideAmong(candidate, stepCount);
    if (best.axes.empty() || candidate.linesPerShare() < best.linesPerShare())
      best = std::move(candidate);
  }
  return best;
}

} // namespace

void Offsets::append(const Offsets &more) {
  for (const auto &[symbols, multiples] : more.terms) {
    terms[symbols].resize(count);
    terms[symbols].append(multiples);
  }
  count += more.count;
  for (auto &[symbols, multiples] : terms)
    multiples.resize(count);
}

void Offsets::add(int64_t index, core::Size stride, int64_t times) {
  if (times == 0)
    return;
  SmallVector<int64_t> &multiples = terms[stride.symbols];
  multiples.resize(count);
  multiples[index] =
      static_cast<int64_t>(multiples[index] + static_cast<uint64_t>(times) * stride.factor);
}

void Offsets::padTo(int64_t newCount) {
  count = newCount;
  for (auto &[symbols, multiples] : terms)
    multiples.resize(count, int64_t{multiples.back()});
}

int64_t countBoxes(const core::Box &block, const core::Box &box) {
  core::Box counts(box.size());
  std::ranges::transform(block, box, counts.begin(), core::ceil_div);
  return std::min(core::volume(counts), maxCount);
}

int stepsPerShareLog2(int64_t stepCount) {
  return static_cast<int>(llvm::Log2_64_Ceil(core::ceil_div(stepCount, maxShares)));
}

Shares dealShares(const core::Problem &problem, core::Box block, core::Side side,
                  int64_t shareCount) {
  const LineGrid grid = planGrid(problem, std::move(block), side, shareCount);

  // If the grid has fewer, some are asked for twice, so that the pace stays even.
  Offsets starts{shareCount};
  const int64_t distinct = std::min(grid.shareCount(), shareCount);
  for (int64_t share = 0; share < shareCount; ++share) {
    int64_t rest = share * distinct / shareCount;
    for (const Axis &axis : grid.axes) {
      starts.add(share, axis.strideBytes, rest % axis.shareCount() * axis.share);
      rest /= axis.shareCount();
    }
  }

  // A span that starts within a line may end in one more.
  const bool asksForEnd = grid.hasShortSpan() && grid.axes.front().shareCount() == 1;
  const int64_t spanLines = grid.axes.front().share;
  const int64_t perSpan = spanLines + (asksForEnd ? 1 : 0);
  Offsets lines{grid.linesPerShare() / spanLines * perSpan};
  for (int64_t line = 0; line < lines.count; ++line) {
    if (line % perSpan < spanLines)
      lines.add(line, grid.axes.front().strideBytes, line % perSpan);
    else
      lines.add(line, 1, grid.spanBytes - 1);
    int64_t rest = line / perSpan;
    for (const Axis &axis : llvm::drop_begin(grid.axes)) {
      lines.add(line, axis.strideBytes, rest % axis.share);
      rest /= axis.share;
    }
  }
  return {std::move(starts), std::move(lines)};
}

} // namespace mlir::reaxis

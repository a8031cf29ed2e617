#include "dialects/Buffer/Prefetch.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {

namespace {

using Axis = LineGrid::Axis;

constexpr int64_t lineBytes = core::cache_line_bytes;
/// Bounds the code of one tile, whatever the schedule.
constexpr int64_t maxLinesPerTile = 64;
/// Hardware follows a limited number of streams, and only one in a page.
constexpr int64_t maxStreams = 9;
constexpr int64_t minStreamBytes = 4096;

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

/// Grows the share from the first axis until there are no more shares than tiles.
void divideAmong(LineGrid &grid, int64_t tileCount) {
  for (Axis &axis : grid.axes) {
    const int64_t most = std::min(axis.count, maxLinesPerTile / grid.linesPerShare());
    while (axis.share < most &&
           (grid.shareCount() > tileCount || overshoots(axis.count, axis.share)))
      ++axis.share;
  }
}

} // namespace

int64_t LineGrid::shareCount() const {
  return llvm::product_of(llvm::map_range(axes, std::mem_fn(&Axis::shareCount)));
}

int64_t LineGrid::linesPerShare() const {
  return llvm::product_of(llvm::map_range(axes, [](const Axis &axis) { return axis.share; }));
}

Prefetcher::Prefetcher(const Nest &nest, core::Side side, Value buffer)
    : emitter(nest.emitter), buffer(buffer) {
  // A block so large that these counts could overflow gains nothing from being fetched to its end.
  core::Box block = nest.schedule.block;
  while (core::volume(block) > (1 << 30)) {
    int64_t &longest = *llvm::max_element(block);
    longest = core::ceil_div(longest, 2);
  }
  for (auto [size, tile] : llvm::zip(block, nest.schedule.tile))
    tileCount *= core::ceil_div(size, tile);

  // Some numbers of streams divide among the tiles with less to spare than others.
  const LineGrid lines = findLines(nest.problem, block, side);
  const int64_t most =
      std::clamp<int64_t>(lines.shareCount() * lineBytes / minStreamBytes, 1, maxStreams);
  for (int64_t streams = most; streams > most / 2; --streams) {
    LineGrid candidate = lines;
    splitIntoStreams(candidate, streams);
    divideAmong(candidate, tileCount);
    if (grid.axes.empty() || candidate.linesPerShare() < grid.linesPerShare())
      grid = std::move(candidate);
  }
}

void Prefetcher::emitShare(Index nextOffset, Index tileNumber) const {
  // With fewer shares than tiles some are asked for twice, so that the pace stays even.
  constexpr int64_t one = 1 << 16;
  int64_t sharesLeft = grid.shareCount();
  Index share = sharesLeft >= tileCount
                    ? tileNumber
                    : tileNumber * core::ceil_div(sharesLeft * one, tileCount) / one;
  share = min(share, sharesLeft - 1);

  Index first = nextOffset;
  for (const Axis &axis : grid.axes) {
    if (axis.shareCount() == 1)
      continue;
    sharesLeft /= axis.shareCount();
    const Index step = sharesLeft == 1 ? share : share % axis.shareCount();
    first = first + step * emitter.evaluate(axis.strideBytes * axis.share);
    if (sharesLeft > 1)
      share = share / axis.shareCount();
  }

  SmallVector<Index> offsets = {first};
  for (auto [position, axis] : llvm::enumerate(grid.axes)) {
    const size_t known = offsets.size();
    for (int64_t step = 1; step < axis.share; ++step)
      for (size_t offset = 0; offset < known; ++offset)
        offsets.push_back(offsets[offset] + emitter.evaluate(axis.strideBytes * step));
    // A span that starts within a line may end in one more.
    if (position == 0 && grid.hasShortSpan() && axis.shareCount() == 1)
      offsets.push_back(first + (grid.spanBytes - 1));
  }
  for (const Index offset : offsets)
    memref::PrefetchOp::create(emitter, buffer, emitter.materialise(offset), /*isWrite=*/false,
                               /*localityHint=*/3, /*isDataCache=*/true);
}

} // namespace mlir::reaxis

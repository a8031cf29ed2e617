#include "dialects/Buffer/Prefetch.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {

namespace {

using Axis = LineGrid::Axis;

constexpr int64_t lineBytes = core::cache_line_bytes;
/// Bounds the code of one step, whatever the schedule.
constexpr int64_t maxLinesPerStep = 64;
/// Hardware follows a limited number of streams, and only one in a page.
constexpr int64_t maxStreams = 9;
constexpr int64_t minStreamBytes = 4096;
constexpr int64_t maxTableEntries = 1024;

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

} // namespace

int64_t LineGrid::shareCount() const {
  return llvm::product_of(llvm::map_range(axes, std::mem_fn(&Axis::shareCount)));
}

int64_t LineGrid::linesPerShare() const {
  return llvm::product_of(llvm::map_range(axes, [](const Axis &axis) { return axis.share; }));
}

int64_t LineGrid::offsetOf(int64_t shareIndex, uint64_t symbols) const {
  // A prefetch never faults, so an offset that wraps does no harm.
  uint64_t offset = 0;
  for (const Axis &axis : axes) {
    if (axis.strideBytes.symbols == symbols)
      offset += static_cast<uint64_t>(shareIndex % axis.shareCount() * axis.share) *
                axis.strideBytes.factor;
    shareIndex /= axis.shareCount();
  }
  return static_cast<int64_t>(offset);
}

Prefetcher::Prefetcher(const Walker &walker, core::Side side, Value buffer, int64_t stepCount)
    : emitter(walker.emitter), buffer(buffer) {
  stepsPerEntry = llvm::bit_ceil<uint64_t>(core::ceil_div(stepCount, maxTableEntries));
  entryCount = core::ceil_div(stepCount, stepsPerEntry);

  // A block so large that counts could overflow gains nothing from being fetched to its end.
  core::Box block = walker.schedule.block;
  while (core::volume(block) > Walker::maxCount) {
    int64_t &longest = *llvm::max_element(block);
    longest = core::ceil_div(longest, 2);
  }

  // Some numbers of streams divide among the steps with less to spare than others.
  const LineGrid lines = findLines(walker.problem, block, side);
  const int64_t most =
      std::clamp<int64_t>(lines.shareCount() * lineBytes / minStreamBytes, 1, maxStreams);
  for (int64_t streams = most; streams > most / 2; --streams) {
    LineGrid candidate = lines;
    splitIntoStreams(candidate, streams);
    divideAmong(candidate, entryCount);
    if (grid.axes.empty() || candidate.linesPerShare() < grid.linesPerShare())
      grid = std::move(candidate);
  }

  llvm::SmallSetVector<uint64_t, 2> symbolSets;
  for (const Axis &axis : grid.axes)
    if (axis.shareCount() > 1)
      symbolSets.insert(axis.strideBytes.symbols);
  // With fewer shares than entries some are asked for twice, so that the pace stays even.
  const int64_t shareCount = std::min(grid.shareCount(), entryCount);
  for (const uint64_t symbols : symbolSets) {
    const auto offsets = llvm::map_to_vector(llvm::seq(entryCount), [&](int64_t entry) {
      return grid.offsetOf(entry * shareCount / entryCount, symbols);
    });
    tables.push_back({{1, symbols}, emitter.table("reaxis_shares", offsets)});
  }
}

void Prefetcher::emitShare(Index nextOffset, Index step) const {
  const Value entry = emitter.materialise(min(step / stepsPerEntry, entryCount - 1));
  Index first = nextOffset;
  for (const Table &table : tables)
    first = first + emitter.index(memref::LoadOp::create(emitter, table.entries, entry)) *
                        emitter.evaluate(table.unit);

  SmallVector<Index> offsets = {first};
  for (auto [position, axis] : llvm::enumerate(grid.axes)) {
    const size_t known = offsets.size();
    for (int64_t line = 1; line < axis.share; ++line)
      for (size_t offset = 0; offset < known; ++offset)
        offsets.push_back(offsets[offset] + emitter.evaluate(axis.strideBytes * line));
    // A span that starts within a line may end in one more.
    if (position == 0 && grid.hasShortSpan() && axis.shareCount() == 1)
      offsets.push_back(first + (grid.spanBytes - 1));
  }
  for (const Index offset : offsets)
    memref::PrefetchOp::create(emitter, buffer, emitter.materialise(offset), /*isWrite=*/false,
                               /*localityHint=*/3, /*isDataCache=*/true);
}

} // namespace mlir::reaxis

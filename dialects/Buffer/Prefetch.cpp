#include "dialects/Buffer/Prefetch.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {

namespace {

constexpr int64_t lineBytes = core::cache_line_bytes;
/// Bounds the code of one tile, whatever the schedule.
constexpr int64_t maxLinesPerTile = 64;
/// Hardware follows a limited number of streams, and only one in a page.
constexpr int64_t maxStreams = 8;
constexpr int64_t minStreamBytes = 4096;
/// A span of at most this many lines is asked for at once.
constexpr int64_t shortSpanLines = 4;

int64_t ceilDiv(int64_t dividend, int64_t divisor) { return (dividend + divisor - 1) / divisor; }

/// Whether equal steps of `step` go much further than `count`.
bool overshoots(int64_t count, int64_t step) { return ceilDiv(count, step) * step * 8 > count * 9; }

} // namespace

Prefetcher::Prefetcher(const Nest &nest, core::Side side, Value buffer)
    : emitter(nest.emitter), buffer(buffer), spanBytes(core::element_bytes(nest.problem, side)) {
  // A block so large that these counts could overflow gains nothing from being fetched to its end.
  core::Box block = nest.schedule.block;
  while (core::volume(block) > (1 << 30)) {
    int64_t &longest = *llvm::max_element(block);
    longest = ceilDiv(longest, 2);
  }

  int64_t tileCount = 1;
  axes.emplace_back();
  for (size_t loop : core::loops_by_stride(nest.problem, side)) {
    tileCount *= ceilDiv(block[loop], nest.schedule.tile[loop]);
    core::Size stride = core::stride_bytes(nest.problem.loops[loop], side);
    stride.factor = std::abs(stride.factor);
    if (stride.is_constant() && stride.factor < spanBytes + lineBytes)
      spanBytes += (block[loop] - 1) * stride.factor;
    else if (block[loop] > 1)
      axes.push_back({block[loop], emitter.evaluate(stride)});
  }
  axes.front() = {ceilDiv(spanBytes, lineBytes), lineBytes};
  spanIsShort = axes.front().count <= shortSpanLines;
  if (!spanIsShort && spanBytes % lineBytes != 0)
    axes.front().count = ceilDiv(spanBytes + lineBytes / 2, lineBytes);
  splitIntoStreams();
  divideAmong(tileCount);
}

/// Splits the streams off the outermost axes, and makes them advance first.
void Prefetcher::splitIntoStreams() {
  int64_t wanted = std::min(maxStreams, shareCount() * lineBytes / minStreamBytes);

  SmallVector<Axis> streams;
  for (Axis &axis : llvm::reverse(axes)) {
    int64_t count = std::min(wanted, axis.count);
    while (count > 1 && overshoots(axis.count, count))
      --count;
    if (count <= 1)
      continue;
    axis.count = ceilDiv(axis.count, count);
    streams.push_back({count, axis.strideBytes * axis.count});
    wanted /= count;
  }
  axes.insert(axes.begin() + (spanIsShort ? 1 : 0), streams.begin(), streams.end());
}

int64_t Prefetcher::shareCount() const {
  int64_t count = 1;
  for (const Axis &axis : axes)
    count *= axis.shareCount();
  return count;
}

/// Grows the share from the innermost axis until there are no more shares than tiles, stopping only
/// at sizes that overshoot the axis by little.
void Prefetcher::divideAmong(int64_t tileCount) {
  int64_t lines = 1;
  for (Axis &axis : axes) {

    while (axis.share < axis.count && lines * (axis.share + 1) <= maxLinesPerTile &&
           (shareCount() > tileCount || overshoots(axis.count, axis.share)))
      ++axis.share;
    lines *= axis.share;
  }
  tilesPerShare = std::max<int64_t>(1, tileCount / shareCount());
}

void Prefetcher::emitShare(Index nextOffset, Index tileNumber) const {
  Index share = min(tileNumber / tilesPerShare, shareCount() - 1);
  Index first = nextOffset;
  int64_t sharesLeft = shareCount();
  for (const Axis &axis : axes) {
    if (axis.shareCount() == 1)
      continue;
    sharesLeft /= axis.shareCount();
    const Index step = sharesLeft == 1 ? share : share % axis.shareCount();
    first = first + step * (axis.strideBytes * axis.share);
    if (sharesLeft > 1)
      share = share / axis.shareCount();
  }

  SmallVector<Index> offsets = {first};
  for (auto [position, axis] : llvm::enumerate(axes)) {
    const size_t known = offsets.size();
    for (int64_t row = 1; row < axis.share; ++row)
      for (size_t offset = 0; offset < known; ++offset)
        offsets.push_back(offsets[offset] + axis.strideBytes * row);
    // A span that starts within a line may end in one more.
    if (position == 0 && spanIsShort && axis.shareCount() == 1)
      offsets.push_back(first + (spanBytes - 1));
  }
  for (const Index offset : offsets)
    memref::PrefetchOp::create(emitter, buffer, emitter.materialise(offset), /*isWrite=*/false,
                               /*localityHint=*/3, /*isDataCache=*/true);
}

} // namespace mlir::reaxis

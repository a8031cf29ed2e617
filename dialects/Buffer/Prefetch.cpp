#include "dialects/Buffer/Prefetch.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {

namespace {

constexpr int64_t lineBytes = core::cache_line_bytes;
/// Bounds the code of one tile, whatever the schedule.
constexpr int64_t maxLinesPerTile = 64;

int64_t ceilDiv(int64_t dividend, int64_t divisor) { return (dividend + divisor - 1) / divisor; }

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
  divideAmong(tileCount);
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
    const auto overshoots = [&] { return axis.shareCount() * axis.share * 8 > axis.count * 9; };
    while (axis.share < axis.count && lines * (axis.share + 1) <= maxLinesPerTile &&
           (shareCount() > tileCount || overshoots()))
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

  SmallVector<Index> offsets;
  for (int64_t line = 0; line < axes.front().share; ++line)
    offsets.push_back(first + line * lineBytes);
  // A span that starts within a line may end in one more.
  if (axes.front().shareCount() == 1)
    offsets.push_back(first + (spanBytes - 1));
  for (const Axis &axis : llvm::drop_begin(axes)) {
    const size_t known = offsets.size();
    for (int64_t row = 1; row < axis.share; ++row)
      for (size_t offset = 0; offset < known; ++offset)
        offsets.push_back(offsets[offset] + axis.strideBytes * row);
  }
  for (const Index offset : offsets)
    memref::PrefetchOp::create(emitter, buffer, emitter.materialise(offset), /*isWrite=*/false,
                               /*localityHint=*/3, /*isDataCache=*/true);
}

} // namespace mlir::reaxis

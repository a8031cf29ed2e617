#include "dialects/Buffer/Walker.h"

#include <numeric>

namespace mlir::reaxis {

using Tails = core::Schedule::Tails;

Walker::Walker(Emitter &emitter, CopyOp copy, core::Problem problem, core::Schedule schedule)
    : emitter(emitter), problem(std::move(problem)), schedule(std::move(schedule)) {
  for (const core::Loop &loop : this->problem.loops) {
    srcStrides.push_back(emitter.evaluate(loop.src_stride_bytes));
    dstStrides.push_back(emitter.evaluate(loop.dst_stride_bytes));
    whole.ranges.push_back({0, emitter.evaluate(loop.extent), loop.extent.factor});
  }
  const Index lowestFromFirst = lowestOffset(whole, core::Side::src);
  whole.srcOffset = emitter.index(copy.getSrcOffset()) - lowestFromFirst;
  whole.dstOffset = emitter.index(copy.getDstOffset());

  for (auto [loop, range] : llvm::enumerate(whole.ranges)) {
    blockCuts.push_back(cutIntoBoxes(loop, range, this->schedule.block[loop]));
    totalBlocks = totalBlocks * blockCuts.back().count;
  }
}

Index Walker::lowestOffset(const Part &part, core::Side side) const {
  if (side == core::Side::dst)
    return part.dstOffset;
  Index offset = part.srcOffset;
  for (auto [loop, range, stride] : llvm::zip(problem.loops, part.ranges, srcStrides))
    if (loop.src_stride_bytes.factor < 0)
      offset = offset + (range.length - 1) * stride;
  return offset;
}

/// With overlapping tails the last box absorbs whatever is left that is less than a tile, so that
/// the tile which steps back never reaches into another box.
Walker::Cut Walker::cutIntoBoxes(size_t loop, const Part::Range &range, int64_t size) const {
  const int64_t tile = schedule.tile[loop];
  const bool absorbs = schedule.tails == Tails::overlap && range.divisor % tile != 0;
  Index count = (range.length + (size - (absorbs ? tile : 1))) / size;
  if (absorbs && !problem.loops[loop].extent.is_constant())
    count = max(count, min(range.length, 1));

  return {count, [=, this](Index step) -> Part::Range {
            if (count.constant() == 1)
              return {0, range.length, range.divisor};
            const Index start = step * size;
            if (range.divisor % size == 0)
              return {start, size, size};
            return {start,
                    emitter.select(emitter.equal(step, count - 1), range.length - start, size),
                    std::gcd(range.divisor, size)};
          }};
}

Walker::Cut Walker::cutIntoTiles(size_t loop, const Part::Range &range) const {
  const int64_t tile = schedule.tile[loop];
  return {(range.length + (tile - 1)) / tile, [=, this](Index step) -> Part::Range {
            const Index start = step * tile;
            if (range.divisor % tile == 0)
              return {start, tile};
            if (schedule.tails == Tails::scalar)
              return {start, min(range.length - start, tile)};
            // Only an extent that is given at the call can be shorter than the tile.
            const Index length =
                problem.loops[loop].extent.is_constant() ? tile : min(range.length, tile);
            return {min(start, range.length - length), length};
          }};
}

void Walker::narrow(Part &part, size_t loop, const Part::Range &piece, Index dstStride) const {
  part.srcOffset = part.srcOffset + piece.start * srcStrides[loop];
  part.dstOffset = part.dstOffset + piece.start * dstStride;
  part.ranges[loop] = {part.ranges[loop].start + piece.start, piece.length, piece.divisor};
}

void Walker::walk(const Part &part, ArrayRef<size_t> loops, ArrayRef<Index> dstStrides,
                  function_ref<Cut(size_t, const Part::Range &)> cut, Body body) const {
  if (loops.empty())
    return body(part);
  const size_t loop = loops.front();
  const Cut pieces = cut(loop, part.ranges[loop]);
  emitter.forEach(0, pieces.count, [&](Index step) {
    Part inner = part;
    narrow(inner, loop, pieces.piece(step), dstStrides[loop]);
    walk(inner, loops.drop_front(), dstStrides, cut, body);
  });
}

Part Walker::block(Index task) const {
  const auto outermost = llvm::find_if(
      schedule.block_order, [&](size_t loop) { return blockCuts[loop].count.constant() != 1; });
  Part part = whole;
  for (size_t loop : llvm::reverse(llvm::make_range(outermost, schedule.block_order.end()))) {
    const Cut &cut = blockCuts[loop];
    const Index step = loop == *outermost ? task : task % cut.count;
    if (loop != *outermost)
      task = task / cut.count;
    narrow(part, loop, cut.piece(step), dstStrides[loop]);
    part.ranges[loop].start = 0;
  }
  return part;
}

int64_t Walker::countInBlock(const core::Box &box) const {
  core::Box counts(box.size());
  std::ranges::transform(schedule.block, box, counts.begin(), core::ceil_div);
  return std::min(core::volume(counts), maxCount);
}

void Walker::forEachPanel(const Part &block, Body body) const {
  const auto cut = [&](size_t loop, const Part::Range &range) -> Cut {
    if (schedule.panel[loop] == schedule.block[loop])
      return {1, [=](Index) { return Part::Range{0, range.length, range.divisor}; }};
    return cutIntoBoxes(loop, range, schedule.panel[loop]);
  };
  walk(block, schedule.panel_order, dstStrides, cut, body);
}

void Walker::forEachTile(const Part &panel, ArrayRef<Index> dstStrides, Body body) const {
  const auto cut = [&](size_t loop, const Part::Range &range) { return cutIntoTiles(loop, range); };
  walk(panel, schedule.tile_order, dstStrides, cut, body);
}

void Walker::forEachPoint(const Part &part, ArrayRef<size_t> loops, ArrayRef<Index> dstStrides,
                          Body body) const {
  const auto cut = [](size_t, const Part::Range &range) -> Cut {
    return {range.length, [](Index step) { return Part::Range{step, 1}; }};
  };
  walk(part, loops, dstStrides, cut, body);
}

} // namespace mlir::reaxis

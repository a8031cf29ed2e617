#include "dialects/Buffer/Walker.h"

#include <numeric>

namespace mlir::reaxis {

using core::Schedule;

Walker::Walker(Emitter &emitter, CopyOp copy, core::Problem problem)
    : emitter(emitter), problem(std::move(problem)), dst(copy.getDst()) {
  for (const core::Loop &loop : this->problem.loops) {
    strides.src.push_back(emitter.evaluate(loop.src_stride_bytes));
    strides.dst.push_back(emitter.evaluate(loop.dst_stride_bytes));
    whole.ranges.push_back({0, emitter.evaluate(loop.extent), loop.extent.factor});
    whole.blockStarts.push_back(0);
  }
  const Index lowestFromFirst = lowestOffset(whole, core::Side::src, strides);
  whole.srcOffset = emitter.index(copy.getSrcOffset()) - lowestFromFirst;
  whole.dstOffset = emitter.index(copy.getDstOffset());
}

Index Walker::lowestOffset(const Part &part, core::Side side, const Strides &by) const {
  if (side == core::Side::dst)
    return part.dstOffset;
  Index offset = part.srcOffset;
  for (auto [loop, range, stride] : llvm::zip(problem.loops, part.ranges, by.src))
    if (loop.src_stride_bytes.factor < 0)
      offset = offset + (range.length - 1) * stride;
  return offset;
}

Index Walker::operandOffset(const Part &part, size_t operand) const {
  Index offset = 0;
  for (size_t loop = 0; loop < problem.loops.size(); ++loop) {
    const core::Size stride = problem.loops[loop].operand_strides_bytes[operand];
    if (stride.factor > 0)
      offset = offset + part.position(loop) * emitter.evaluate(stride);
    else if (stride.factor < 0)
      offset =
          offset + (whole.ranges[loop].length - part.position(loop) - part.ranges[loop].length) *
                       emitter.evaluate(-stride);
  }
  return offset;
}

/// A tile that steps back must never reach into another box.
int64_t Walker::leastPanel(const Schedule &schedule, size_t loop) const {
  return schedule.tails == Schedule::Tails::overlap ? schedule.tile[loop] : 1;
}

/// It allows for the longest lead. Tiles of an odd number of bytes meet no boundary, and have none.
int64_t Walker::leastBlock(const Schedule &schedule, size_t loop) const {
  const int64_t tile = schedule.tile[loop];
  const bool mayLead = schedule.shifts(loop) && tile * problem.dst_element_bytes() % 2 == 0;
  return leastPanel(schedule, loop) + (mayLead ? tile - 1 : 0);
}

/// The first box also takes the lead, and the last whatever is left that is less than `least`.
Walker::Cut Walker::cutIntoBoxes(const Part::Range &range, Index size, Index least) const {
  const Index end = max(range.length - least + 1, 1);
  return {
      0, end, size, [=, this](Index start) -> Part::Range {
        const bool hasLead = range.lead.constant() != 0;
        const int64_t divisor = hasLead ? 1 : std::gcd(range.divisor, size.constant().value_or(1));
        if (!hasLead && size.constant() == divisor)
          return {start, size, divisor};
        const Index lead = hasLead ? emitter.select(emitter.equal(start, 0), range.lead, 0) : 0;
        const Index begin = start + range.lead - lead;
        const Value isInner = emitter.less(start + size, end);
        return {begin, emitter.select(isInner, size + lead, range.length - begin), divisor, lead};
      }};
}

Walker::Cut Walker::cutIntoTiles(const Schedule &schedule, size_t loop,
                                 const Part::Range &range) const {
  const int64_t tile = schedule.tile[loop];
  const core::Size extent = problem.loops[loop].extent;
  const bool shifts = schedule.shifts(loop);
  const bool overlaps = schedule.tails == Schedule::Tails::overlap;
  if (!shifts && extent.factor % tile == 0)
    return {0, extent == tile ? tile : range.length, tile,
            [=](Index start) { return Part::Range{start, tile}; }};

  const Index begin = shifts ? (range.lead + (tile - 1)) % tile - (tile - 1) : 0;
  return {begin, range.length, tile, [=](Index step) -> Part::Range {
            const Index start = shifts ? max(step, 0) : step;
            if (!overlaps)
              return {start, min(step + tile, range.length) - start};
            // Only an extent that is given at the call can be shorter than the tile.
            const Index length = extent.is_constant() ? tile : min(range.length, tile);
            return {min(start, range.length - length), length};
          }};
}

void Walker::narrow(Part &part, size_t loop, const Part::Range &piece, const Strides &by) const {
  part.srcOffset = part.srcOffset + piece.start * by.src[loop];
  part.dstOffset = part.dstOffset + piece.start * by.dst[loop];
  const Index start = part.ranges[loop].start + piece.start;
  part.ranges[loop] = piece;
  part.ranges[loop].start = start;
}

void Walker::walk(const Part &part, ArrayRef<size_t> loops, const Strides &by,
                  function_ref<Cut(size_t, const Part::Range &)> cut, Body body) const {
  if (loops.empty())
    return body(part);
  const size_t loop = loops.front();
  const Cut pieces = cut(loop, part.ranges[loop]);
  emitter.forEach(pieces.begin, pieces.end, pieces.step, [&](Index step) {
    Part inner = part;
    narrow(inner, loop, pieces.piece(step), by);
    walk(inner, loops.drop_front(), by, cut, body);
  });
}

Index Walker::countBlocks(const Choice &choice, size_t loop) const {
  const Index length = whole.ranges[loop].length;
  if (const auto known = length.constant())
    return choice([&](const Schedule &schedule) {
      return core::ceil_div(std::max<int64_t>(*known - leastBlock(schedule, loop) + 1, 1),
                            schedule.block[loop]);
    });
  const Index size = choice([&](const Schedule &schedule) { return schedule.block[loop]; });
  const Index least = choice([&](const Schedule &schedule) { return leastBlock(schedule, loop); });
  return max((length + size - least) / size, min(length, 1));
}

Index Walker::countBlocks(const Choice &choice) const {
  Index count = 1;
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    count = count * countBlocks(choice, loop);
  return count;
}

Index Walker::stepsToBoundary(Index mask) const {
  if (mask.constant() == 0)
    return 0;
  return ((Index(0) - (emitter.addressOf(dst) + whole.dstOffset)) & mask) /
         problem.dst_element_bytes();
}

Part Walker::shiftedNest(const Choice &choice) const {
  Part nest = whole;
  if (problem.loops.empty())
    return nest;
  const size_t last = problem.loops.size() - 1;
  nest.ranges[last].lead = stepsToBoundary(choice([&](const Schedule &schedule) {
    const int64_t tileBytes = schedule.tile[last] * problem.dst_element_bytes();
    return schedule.shifts(last) ? std::gcd(tileBytes, core::cache_line_bytes) - 1 : 0;
  }));
  // See Seams.h.
  const Index overhang = stepsToBoundary(choice([](const Schedule &schedule) {
    return schedule.has_seams() ? core::cache_line_bytes - 1 : 0;
  }));
  nest.srcOffset = nest.srcOffset + overhang * strides.src[last];
  nest.dstOffset = nest.dstOffset + overhang * strides.dst[last];
  return nest;
}

/// Blocks go by as the digits of a counter do. Which loop a digit stands for may be a matter of the
/// call, so the digits are kept by loop in memory.
void Walker::forEachBlock(const Choice &choice, Index first, Index end,
                          function_ref<void(const Part &, function_ref<Part()>)> body) const {
  Part nest = shiftedNest(choice);
  SmallVector<std::pair<size_t, Index>> cutLoops;
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    if (const Index count = countBlocks(choice, loop); count.constant() != 1)
      cutLoops.emplace_back(loop, count);
  if (cutLoops.empty())
    return body(nest, [&] { return nest; });

  const Variables counts(emitter, std::ssize(problem.loops));
  const Variables steps(emitter, std::ssize(problem.loops));
  for (const auto &[loop, count] : cutLoops)
    counts.set(static_cast<int64_t>(loop), count);
  const auto loopOfDigit = [&](size_t digit) {
    return choice([&](const Schedule &schedule) {
      const auto order = llvm::filter_to_vector(schedule.block_order, [&](size_t loop) {
        return llvm::is_contained(llvm::make_first_range(cutLoops), loop);
      });
      return static_cast<int64_t>(order.rbegin()[digit]);
    });
  };
  Index rest = first;
  for (size_t digit = 0; digit + 1 < cutLoops.size(); ++digit) {
    const Index loop = loopOfDigit(digit);
    const Index count = counts.get(loop);
    steps.set(loop, rest % count);
    rest = rest / count;
  }
  steps.set(loopOfDigit(cutLoops.size() - 1), rest);

  const auto current = [&] {
    Part part = nest;
    for (const size_t loop : llvm::make_first_range(cutLoops)) {
      const Cut cut = cutIntoBoxes(
          nest.ranges[loop], choice([&](const Schedule &schedule) { return schedule.block[loop]; }),
          choice([&](const Schedule &schedule) { return leastBlock(schedule, loop); }));
      narrow(part, loop, cut.piece(steps.get(static_cast<int64_t>(loop)) * cut.step), strides);
      part.blockStarts[loop] = std::exchange(part.ranges[loop].start, 0);
    }
    return part;
  };
  emitter.forEach(first, end, [&](Index) {
    const Part block = current();
    Index carry = 1;
    for (size_t digit = 0; digit < cutLoops.size(); ++digit) {
      const Index loop = loopOfDigit(digit);
      const Index step = steps.get(loop) + carry;
      const Value wraps = emitter.equal(step, counts.get(loop));
      steps.set(loop, emitter.select(wraps, 0, step));
      if (digit + 1 < cutLoops.size())
        carry = emitter.select(wraps, 1, 0);
    }
    body(block, current);
  });
}

void Walker::forEachPanel(const Choice &choice, const Part &block, Body body) const {
  const auto isCut = [&](size_t loop) {
    return llvm::any_of(choice.schedules(), [&](const Schedule &schedule) {
      return schedule.panel[loop] != schedule.block[loop];
    });
  };
  const auto cut = [&](size_t loop, const Part::Range &range) {
    const Index size = choice([&](const Schedule &schedule) { return schedule.panel[loop]; });
    const Index least =
        choice([&](const Schedule &schedule) { return leastPanel(schedule, loop); });
    return cutIntoBoxes(range, size, least + range.lead);
  };
  walk(block, llvm::filter_to_vector(choice.any().panel_order, isCut), strides, cut, body);
}

void Walker::forEachTile(const Schedule &schedule, const Part &panel, const Strides &by,
                         Body body) const {
  const auto cut = [&](size_t loop, const Part::Range &range) {
    return cutIntoTiles(schedule, loop, range);
  };
  walk(panel, schedule.tile_order, by, cut, body);
}

void Walker::forEachPoint(const Part &part, ArrayRef<size_t> loops, const Strides &by,
                          Body body) const {
  const auto cut = [](size_t, const Part::Range &range) -> Cut {
    return {0, range.length, 1, [](Index step) { return Part::Range{step, 1}; }};
  };
  walk(part, loops, by, cut, body);
}

} // namespace mlir::reaxis

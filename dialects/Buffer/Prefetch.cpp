#include "dialects/Buffer/Prefetch.h"

namespace mlir::reaxis {

namespace {

using core::Schedule;

/// How many lines one turn of a loop asks for, where schedules differ in their shares.
constexpr int64_t linesPerTurn = 4;

} // namespace

Prefetcher::Prefetcher(const Walker &walker, const Choice &choice, CopyOp copy,
                       Choice::Property stepCount)
    : walker(walker), choice(choice), emitter(walker.emitter) {
  for (const core::Side side : {core::Side::src, core::Side::dst})
    if (choice.most([&](const Schedule &schedule) { return schedule.prefetches(side); }) != 0)
      streams.push_back({side, side == core::Side::src ? copy.getSrc() : copy.getDst()});
  if (streams.empty())
    return;

  counter.emplace(emitter, 1);
  for (const Schedule &schedule : choice.schedules()) {
    if (!schedule.prefetch_src && !schedule.prefetch_dst)
      continue;
    const int64_t steps = stepCount(schedule);
    const int halvings = stepsPerShareLog2(steps);
    const int64_t shareCount = core::ceil_div(steps, int64_t{1} << halvings);
    paces[&schedule] = {streams.front().starts.count, shareCount, halvings};
    for (Stream &stream : streams) {
      const Shares shares =
          schedule.prefetches(stream.side)
              ? dealShares(walker.problem, schedule.block, stream.side, shareCount)
              : Shares{{shareCount}};
      stream.starts.append(shares.starts);
      stream.lines[&schedule] = shares.lines;
    }
  }
}

void Prefetcher::startBlock(function_ref<Part()> next) {
  if (streams.empty())
    return;
  const Part block = next();
  for (Stream &stream : streams)
    stream.nextOffset = walker.lowestOffset(block, stream.side, walker.strides);
  counter->set(0, choice([&](const Schedule &schedule) {
                 const Pace pace = paces.lookup(&schedule);
                 return pace.firstShare << pace.stepsPerShareLog2;
               }));
}

void Prefetcher::step(const Choice &among) const {
  const auto isPaced = [&](const Schedule &schedule) { return paces.contains(&schedule); };
  const auto groups = among.groups(
      [&](const Schedule &left, const Schedule &right) { return isPaced(left) == isPaced(right); });
  among.branch(groups, [&](size_t index) {
    const Choice &group = groups[index];
    if (!isPaced(group.any()))
      return;
    const Index steps = counter->get(0);
    counter->set(0, steps + 1);
    const Index halvings =
        group([&](const Schedule &schedule) { return paces.at(&schedule).stepsPerShareLog2; });
    const Index last = group([&](const Schedule &schedule) {
      return paces.at(&schedule).firstShare + paces.at(&schedule).shareCount - 1;
    });
    const Index share = min(steps >> halvings, last);
    for (const Stream &stream : streams)
      emitShare(group, stream, share);
  });
}

Index Prefetcher::lookUp(const Offsets &offsets, Index position) const {
  Index sum = 0;
  for (const auto &[symbols, multiples] : offsets.terms)
    sum = sum + emitter.evaluate(core::Size{1, symbols}) * emitter.lookUp(multiples, position);
  return sum;
}

void Prefetcher::emitShare(const Choice &among, const Stream &stream, Index share) const {
  const auto linesOf = [&](const Schedule &schedule) -> auto & {
    return stream.lines.at(&schedule);
  };
  const int64_t most =
      among.most([&](const Schedule &schedule) { return linesOf(schedule).count; });
  if (most == 0)
    return;

  // Each distinct list of lines, in whole turns. If there is only one, the loop unrolls.
  const auto kinds = among.groups(
      [&](const Schedule &left, const Schedule &right) { return linesOf(left) == linesOf(right); });
  const int64_t perTurn = kinds.size() == 1 ? most : std::min(most, linesPerTurn);
  Offsets all;
  DenseMap<const Schedule *, std::pair<int64_t, int64_t>> bounds;
  for (const Choice &kind : kinds) {
    Offsets lines = linesOf(kind.any());
    lines.padTo(llvm::alignTo(lines.count, perTurn));
    for (const Schedule &schedule : kind.schedules())
      bounds[&schedule] = {all.count, all.count + lines.count};
    all.append(lines);
  }

  const Index start = stream.nextOffset + lookUp(stream.starts, share);
  const Index begin = among([&](const Schedule &schedule) { return bounds[&schedule].first; });
  const Index end = among([&](const Schedule &schedule) { return bounds[&schedule].second; });
  emitter.forEach(begin, end, perTurn, [&](Index turn) {
    for (int64_t line = 0; line < perTurn; ++line)
      memref::PrefetchOp::create(emitter, stream.buffer,
                                 emitter.materialise(start + lookUp(all, turn + line)),
                                 /*isWrite=*/false, /*localityHint=*/3, /*isDataCache=*/true);
  });
}

} // namespace mlir::reaxis

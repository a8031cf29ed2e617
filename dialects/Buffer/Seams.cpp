#include "dialects/Buffer/Seams.h"

namespace mlir::reaxis {

Seamer::Seamer(const Walker &walker, const core::Schedule &schedule, Value src)
    : walker(walker), schedule(schedule), src(src), last(schedule.tile.size() - 1),
      rowLength(walker.problem.loops[last].extent.factor),
      lead(walker.stepsToBoundary(core::cache_line_bytes - 1)) {}

Value Seamer::hangsOver(const Part &tile) const {
  return walker.emitter.less(rowLength, tile.position(last) + tile.ranges[last].length + lead);
}

Part Seamer::slice(Part part, size_t loop, Index begin, Index end) const {
  walker.narrow(part, loop, {begin, end - begin}, walker.strides);
  return part;
}

void Seamer::emit(const Part &tile, Joined emitJoined, Walker::Body emitPoints) const {
  Emitter &emitter = walker.emitter;
  const Index tailLength = tile.ranges[last].length - lead;
  const Part tail = slice(tile, last, 0, tailLength);
  const Part head = slice(tile, last, tailLength - rowLength, tailLength - rowLength + lead);
  const int64_t joinedRows = core::count_joined_rows(walker.problem, schedule);
  if (joinedRows == 0) {
    emitPoints(tail);
    return emitPoints(head);
  }

  const size_t rows = last - 1;
  const Index firstRow = tile.position(rows);
  const Index rowCount = tile.ranges[rows].length;
  const Value joins = emitter.less(firstRow + rowCount, joinedRows + 1);
  emitter.branch(
      joins,
      [&] {
        const Gatherer gatherer(walker, schedule.tile, src);
        Part joined = tile;
        joined.srcOffset = gatherer.firstPoint(tile);
        gatherer.gather(tail, joined.srcOffset);
        gatherer.gather(slice(head, rows, 1, rowCount + 1),
                        joined.srcOffset + tailLength * gatherer.stridesBytes()[last].factor);
        emitJoined(joined, gatherer);
      },
      [&] { emitPoints(tail); });
  // The heads that no tail has taken along.
  const Index begin = emitter.select(joins, 0, Index(joinedRows + 1) - firstRow);
  const Index end =
      emitter.select(joins, emitter.select(emitter.equal(firstRow, 0), 1, 0), rowCount);
  emitPoints(slice(head, rows, begin, end));
}

} // namespace mlir::reaxis

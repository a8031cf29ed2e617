#include "dialects/Buffer/Staging.h"

#include "dialects/Buffer/RowFunctions.h"
#include "dialects/Buffer/Shares.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {

Stager::Stager(const Walker &walker, Choice choice, Value dst)
    : walker(walker), choice(std::move(choice)), emitter(walker.emitter), dst(dst) {
  const core::Schedule &schedule = this->choice.any();
  const core::Box panel = core::largest_box(walker.problem, schedule, schedule.panel);
  shape = core::footprint(walker.problem, panel, core::Side::dst);

  const int64_t tileBytes = core::volume(schedule.tile) * walker.problem.dst_element_bytes();
  stepsPerRow = std::max<int64_t>(1, shape.run_bytes / tileBytes);
  if (!shape.row_loops.empty())
    rowsPerStep = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(tileBytes / shape.run_bytes, 1, panel[shape.row_loops.front()]));

  strides.resize(panel.size(), 0);
  for (size_t loop : shape.run_loops)
    strides[loop] = walker.problem.loops[loop].dst_stride_bytes;
  // Rows of a line or more start on a line, which at most doubles the panel.
  int64_t bytes = shape.run_bytes < core::cache_line_bytes
                      ? shape.run_bytes
                      : llvm::alignTo(shape.run_bytes, core::cache_line_bytes);
  const std::vector<size_t> repeats = core::find_staged_repeats(walker.problem, schedule);
  for (size_t loop : shape.row_loops)
    if (!llvm::is_contained(repeats, loop))
      strides[loop] = std::exchange(bytes, bytes * panel[loop]);

  const int64_t slots =
      this->choice.most([&](const core::Schedule &other) { return layOutSlots(other).back(); });
  scratch = emitter.reserveArray("staged", origin + bytes, emitter.getI8Type());
  slotBytes =
      emitter.reserveArray("slot bytes", (slots + 1) * core::cache_line_bytes, emitter.getI8Type());
  slotEnds = emitter.reserveArray("slot ends", slots + rowsAhead, emitter.getIndexType());
}

/// Rows that come one after another have neighbouring slots.
SmallVector<int64_t> Stager::layOutSlots(const core::Schedule &schedule) const {
  const core::Box block = core::largest_box(walker.problem, schedule, schedule.block);
  const core::Stretch stretch = core::find_stretch(walker.problem, schedule);
  SmallVector<int64_t> layout(block.size(), 0);
  int64_t count = 1;
  for (size_t loop : llvm::reverse(schedule.panel_order))
    if (!llvm::is_contained(stretch.loops, loop) && block[loop] > 1)
      layout[loop] = std::exchange(count, count * block[loop]);
  layout.push_back(count);
  return layout;
}

Index Stager::slotCount() const {
  return choice([&](const core::Schedule &schedule) { return layOutSlots(schedule).back(); });
}

/// An empty slot ends on a line boundary, so nothing waits in it, and before any row starts.
void Stager::start() const {
  const Value empty = emitter.materialise(Index(-core::cache_line_bytes) -
                                          emitter.addressOf(dst) % core::cache_line_bytes);
  emitter.forEach(0, slotCount() + rowsAhead, [&](Index slot) {
    memref::StoreOp::create(emitter, empty, slotEnds, emitter.materialise(slot));
  });
}

int64_t Stager::stepCount(const core::Schedule &schedule) const {
  core::Box step = schedule.panel;
  for (size_t loop : shape.row_loops)
    step[loop] = loop == shape.row_loops.front() ? rowsPerStep : 1;
  return countBoxes(schedule.block, step) * stepsPerRow;
}

void Stager::flush(const Part &panel, function_ref<void()> beforeStep) const {
  Index length = walker.problem.dst_element_bytes();
  if (!shape.run_loops.empty())
    length =
        panel.ranges[shape.run_loops.back()].length * walker.strides.dst[shape.run_loops.back()];
  SmallVector<Index> slotStrides;
  Index ahead = 0;
  for (size_t loop = 0; loop < panel.ranges.size(); ++loop) {
    slotStrides.push_back(
        choice([&](const core::Schedule &schedule) { return layOutSlots(schedule)[loop]; }));
    ahead = ahead + walker.strides.dst[loop] * choice([&](const core::Schedule &schedule) {
                      return layOutSlots(schedule)[loop] == 1 ? rowsAhead : 0;
                    });
  }

  const SmallVector<size_t> rowLoops(llvm::reverse(shape.row_loops));
  walker.forEachPoint(panel, rowLoops, walker.strides, [&](const Part &row) {
    if (beforeStep && rowsPerStep > 1)
      emitter.branch(emitter.equal(row.ranges[rowLoops.back()].start % rowsPerStep, 0), beforeStep);
    else if (beforeStep)
      emitter.forEach(0, stepsPerRow, [&](Index) { beforeStep(); });
    Index from = origin;
    for (size_t loop : rowLoops)
      from = from + (row.ranges[loop].start - panel.ranges[loop].start) * strides[loop].factor;
    Index slot = 0;
    for (auto [range, stride] : llvm::zip(row.ranges, slotStrides))
      slot = slot + range.start * stride;
    func::CallOp::create(emitter, "reaxis_stream_row", TypeRange(),
                         {scratch, emitter.materialise(from), dst,
                          emitter.materialise(row.dstOffset), emitter.materialise(length),
                          emitter.materialise(ahead), slotBytes, slotEnds,
                          emitter.materialise(slot)});
  });
}

void Stager::finish() const {
  emitter.forEach(0, slotCount(), [&](Index slot) {
    func::CallOp::create(emitter, "reaxis_evict", TypeRange(),
                         {dst, slotBytes, slotEnds, emitter.materialise(slot)});
  });
}

} // namespace mlir::reaxis

#include "dialects/Buffer/Gathering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::reaxis {

Gatherer::Gatherer(const Walker &walker, const core::Schedule &schedule, Value src)
    : walker(walker), src(src) {
  constexpr int64_t lineBytes = core::cache_line_bytes;
  const core::Box panel = core::largest_box(walker.problem, schedule, schedule.panel);
  shape = core::footprint(walker.problem, panel, core::Side::src);

  strides.resize(panel.size(), 0);
  for (size_t loop : shape.run_loops)
    strides[loop] = walker.problem.loops[loop].src_stride_bytes;
  // The panel is dense but for rows of a line or more, which start on a line. So it fills the sets
  // evenly, and at most doubles.
  int64_t bytes =
      shape.run_bytes < lineBytes ? shape.run_bytes : llvm::alignTo(shape.run_bytes, lineBytes);
  for (size_t loop : shape.row_loops) {
    strides[loop] = walker.problem.loops[loop].src_stride_bytes.factor < 0 ? -bytes : bytes;
    bytes *= panel[loop];
  }
  scratch = walker.emitter.reserveArray(bytes, walker.emitter.getI8Type());
}

Index Gatherer::gather(const Part &panel) const {
  Emitter &emitter = walker.emitter;
  const auto reach = [&](size_t loop) {
    return (panel.ranges[loop].length - 1) * std::abs(strides[loop].factor);
  };
  Index first = 0;
  for (size_t loop = 0; loop < strides.size(); ++loop)
    if (strides[loop].factor < 0)
      first = first + reach(loop);
  Index length = walker.problem.src_element_bytes;
  Index rowFirst = 0;
  for (size_t loop : shape.run_loops) {
    length = length + reach(loop);
    if (strides[loop].factor < 0)
      rowFirst = rowFirst + reach(loop);
  }

  // The scratch memory stands where the destination does in other walks.
  Part rows = panel;
  rows.srcOffset = panel.srcOffset - rowFirst;
  rows.dstOffset = first - rowFirst;
  const SmallVector<size_t> rowLoops(llvm::reverse(shape.row_loops));
  walker.forEachPoint(rows, rowLoops, {walker.strides.src, emitter.evaluate(strides)},
                      [&](const Part &row) {
                        func::CallOp::create(emitter, "reaxis_copy_row", TypeRange(),
                                             {src, emitter.materialise(row.srcOffset), scratch,
                                              emitter.materialise(row.dstOffset),
                                              emitter.materialise(length)});
                      });
  return first;
}

} // namespace mlir::reaxis

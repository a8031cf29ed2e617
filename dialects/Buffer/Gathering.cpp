#include "dialects/Buffer/Gathering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::reaxis {

Gatherer::Gatherer(const Walker &walker, const core::Box &box, Value src)
    : walker(walker), src(src) {
  constexpr int64_t lineBytes = core::cache_line_bytes;
  shape = core::footprint(walker.problem, box, core::Side::src);

  strides.resize(box.size(), 0);
  for (size_t loop : shape.run_loops)
    strides[loop] = walker.problem.loops[loop].src_stride_bytes;
  // The box is dense but for rows of a line or more, which start on a line. So it fills the sets
  // evenly, and at most doubles.
  int64_t bytes =
      shape.run_bytes < lineBytes ? shape.run_bytes : llvm::alignTo(shape.run_bytes, lineBytes);
  for (size_t loop : shape.row_loops) {
    strides[loop] = walker.problem.loops[loop].src_stride_bytes.factor < 0 ? -bytes : bytes;
    bytes *= box[loop];
  }
  scratch = walker.emitter.reserveArray("gathered", bytes, walker.emitter.getI8Type());
}

Index Gatherer::reach(const Part &part, size_t loop) const {
  return (part.ranges[loop].length - 1) * std::abs(strides[loop].factor);
}

Index Gatherer::firstPoint(const Part &part) const {
  Index first = 0;
  for (size_t loop = 0; loop < strides.size(); ++loop)
    if (strides[loop].factor < 0)
      first = first + reach(part, loop);
  return first;
}

void Gatherer::gather(const Part &part, Index at) const {
  Index length = walker.problem.src_element_bytes;
  Index rowFirst = 0;
  for (size_t loop : shape.run_loops) {
    length = length + reach(part, loop);
    if (strides[loop].factor < 0)
      rowFirst = rowFirst + reach(part, loop);
  }

  // The scratch memory stands where the destination does in other walks.
  Part rows = part;
  rows.srcOffset = part.srcOffset - rowFirst;
  rows.dstOffset = at - rowFirst;
  const SmallVector<size_t> rowLoops(llvm::reverse(shape.row_loops));
  walker.forEachPoint(rows, rowLoops, {walker.strides.src, walker.emitter.evaluate(strides)},
                      [&](const Part &row) { copyRow(row, length); });
}

void Gatherer::copyRow(const Part &row, Index length) const {
  Emitter &emitter = walker.emitter;
  const Value from = emitter.materialise(row.srcOffset);
  const Value to = emitter.materialise(row.dstOffset);
  if (const auto bytes = length.constant(); bytes && *bytes <= core::cache_line_bytes) {
    const auto type = VectorType::get({*bytes}, emitter.getI8Type());
    vector::StoreOp::create(emitter, vector::LoadOp::create(emitter, type, src, from), scratch, to);
  } else {
    func::CallOp::create(emitter, "reaxis_copy_row", TypeRange(),
                         {src, from, scratch, to, emitter.materialise(length)});
  }
}

} // namespace mlir::reaxis

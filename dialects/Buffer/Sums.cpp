#include "dialects/Buffer/Sums.h"

#include "dialects/Buffer/Arithmetic.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::reaxis {

namespace {

constexpr int64_t mostUnrolledTerms = 4;

/// `total` plus the terms of `loops`, in their order.
Value addTerms(Emitter &emitter, ArrayRef<core::Loop> loops, Index distance, Value total,
               function_ref<Value(Index)> term) {
  if (loops.empty())
    return arith::AddFOp::create(emitter, total, term(distance));
  const core::Loop &loop = loops.front();
  const Index count = emitter.evaluate(loop.extent),
              stride = emitter.evaluate(loop.src_stride_bytes);
  if (loop.src_stride_bytes.factor < 0)
    distance = distance - (count - 1) * stride;
  if (loops.size() == 1 && count.constant().value_or(INT64_MAX) <= mostUnrolledTerms) {
    for (int64_t step = 0; step < loop.extent.factor; ++step)
      total = addTerms(emitter, {}, distance + stride * step, total, term);
    return total;
  }
  const Value end = emitter.materialise(count);
  auto sum =
      scf::ForOp::create(emitter, emitter.materialise(0), end, emitter.materialise(1), total);
  const OpBuilder::InsertionGuard guard(emitter);
  emitter.setInsertionPointToStart(sum.getBody());
  scf::YieldOp::create(emitter, addTerms(emitter, loops.drop_front(),
                                         distance + emitter.index(sum.getInductionVar()) * stride,
                                         sum.getRegionIterArg(0), term));
  return sum.getResult(0);
}

} // namespace

Value emitSum(Emitter &emitter, const core::Problem &problem, const core::Target &target,
              int64_t lengthBytes, function_ref<Value(Index)> read) {
  const core::ElementType narrow = core::part_type(problem.epilogue->source),
                          wide = core::compute_type(narrow);
  const Type real = wide.bytes == 4 ? emitter.getF32Type() : emitter.getF64Type();
  const auto convert = [&](Value value, core::ElementType from, core::ElementType to) {
    return applyPrimitives(emitter, core::lower_cast(from, to), false, value, {}, target);
  };
  // Adding -0 changes no number, not even a zero.
  const Value nothing = emitter.constant(DenseElementsAttr::get(
      VectorType::get({lengthBytes / narrow.bytes}, real), emitter.getFloatAttr(real, -0.0)));
  const Value total = addTerms(emitter, problem.summed, 0, nothing, [&](Index distance) {
    return reinterpret(emitter, convert(read(distance), narrow, wide), real);
  });
  return convert(total, wide, narrow);
}

} // namespace mlir::reaxis

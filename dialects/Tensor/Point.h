// One element of a result of the reference lowering, in the body of its `linalg.generic`.

#pragma once

#include "dialects/Tensor/Scalars.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::reaxis {

struct Point : Scalars {
  Point(OpBuilder &body, Operation *op, int64_t rank) : Scalars(body, op->getLoc()) {
    for (int64_t axis = 0; axis < rank; ++axis)
      indices.push_back(linalg::IndexOp::create(b, axis));
  }

  Value index(int64_t value) { return arith::ConstantIndexOp::create(b, value); }
  Value plus(Value left, Value right) { return b.createOrFold<arith::AddIOp>(left, right); }
  Value minus(Value left, Value right) { return b.createOrFold<arith::SubIOp>(left, right); }
  Value times(Value left, int64_t right) {
    return b.createOrFold<arith::MulIOp>(left, index(right));
  }
  Value over(Value left, Value right) { return b.createOrFold<arith::DivUIOp>(left, right); }
  Value modulo(Value left, Value right) { return b.createOrFold<arith::RemUIOp>(left, right); }
  Value both(Value left, Value right) { return b.createOrFold<arith::AndIOp>(left, right); }
  Value mirrored(Value at, Value extent) { return minus(minus(extent, index(1)), at); }
  /// Whether `at` is from 0 up to below `extent`.
  Value isWithin(Value at, Value extent) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ult, at, extent);
  }
  Value always() { return arith::ConstantOp::create(b, b.getBoolAttr(true)); }
  Value extent(Value tensor, int64_t axis) { return b.createOrFold<tensor::DimOp>(tensor, axis); }
  Value read(Value tensor, ValueRange at) { return tensor::ExtractOp::create(b, tensor, at); }

  Value choose(Value condition, function_ref<Value()> then, Value otherwise) {
    auto branch = scf::IfOp::create(b, otherwise.getType(), condition, /*withElseRegion=*/true);
    const OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, then());
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, otherwise);
    return branch.getResult(0);
  }

  /// In rising order, from the first term.
  Value sum(Type type, Value count, function_ref<Value(Value)> term) {
    const auto addAll = [&] {
      const Value first = term(index(0)), one = index(1);
      auto loop = scf::ForOp::create(b, one, count, one, ValueRange(first));
      const OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(loop.getBody());
      scf::YieldOp::create(b, add(loop.getRegionIterArg(0), term(loop.getInductionVar())));
      return loop.getResult(0);
    };
    return choose(isWithin(index(0), count), addAll, constant(type, 0));
  }

  SmallVector<Value> indices;
};

} // namespace mlir::reaxis

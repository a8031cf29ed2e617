// The reference lowering. It shares nothing with the buffer level, so each can check the other.

#include "dialects/IR/Chain.h"
#include "dialects/Tensor/Passes.h"
#include "dialects/Tensor/StepOps.h"
#include "runtime/core/kernel/epilogue.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <cmath>

namespace mlir::reaxis {

#define GEN_PASS_DEF_TOUPSTREAMPASS
#include "dialects/Tensor/Passes.h.inc"

namespace {

/// The arithmetic of runtime/core/kernel/epilogue.h on one element.
class Scalars {
public:
  Scalars(OpBuilder &builder, Location loc) : b(loc, builder) {}

  Value convert(Value value, Type to) {
    const Type from = value.getType();
    if (from == to)
      return value;
    if (auto complex = dyn_cast<ComplexType>(to))
      return makeComplex(convert(real(value), complex.getElementType()),
                         convert(imaginary(value), complex.getElementType()));

    const bool fromUnsigned = from.isUnsignedInteger() || from.isInteger(1);
    value = retype(value, signless(from));
    if (to.isInteger(1))
      return isNonZero(value);
    if (from.isFloat() && to.isInteger())
      return retype(saturate(convert(value, b.getF64Type()), cast<IntegerType>(to)), to);
    // Neither of f16 and bf16 holds the other.
    if (from.isFloat() && from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
      value = convert(value, b.getF32Type());
    return retype(convertScalarToDtype(b, b.getLoc(), value, signless(to), fromUnsigned), to);
  }

  Value scale(Value value, std::complex<double> factor) {
    const Type type = value.getType();
    const Type compute = fromElementType(b.getContext(), core::compute_type(*toElementType(type)));
    const auto times = [&](double constant, Value operand) -> Value {
      return arith::MulFOp::create(b, floatConstant(compute, constant), operand);
    };
    if (!isa<ComplexType>(type))
      return convert(times(factor.real(), convert(value, compute)), type);

    const Value re = real(value);
    const Value im = imaginary(value);
    Value newRe = times(factor.real(), re);
    Value newIm = times(factor.real(), im);
    if (factor.imag() != 0) {
      newRe = arith::SubFOp::create(b, newRe, times(factor.imag(), im));
      newIm = arith::AddFOp::create(b, newIm, times(factor.imag(), re));
    }
    return makeComplex(newRe, newIm);
  }

  Value conjugate(Value value) {
    if (!isa<ComplexType>(value.getType()))
      return value;
    const Value re = real(value);
    return makeComplex(re, arith::NegFOp::create(b, imaginary(value)));
  }

private:
  Value real(Value value) { return complex::ReOp::create(b, value); }
  Value imaginary(Value value) { return complex::ImOp::create(b, value); }
  Value makeComplex(Value re, Value im) {
    return complex::CreateOp::create(b, ComplexType::get(re.getType()), re, im);
  }
  Value floatConstant(Type type, double value) {
    return arith::ConstantOp::create(b, b.getFloatAttr(type, value));
  }

  /// `arith` takes only signless integers.
  Type signless(Type type) {
    return type.isInteger() ? b.getIntegerType(type.getIntOrFloatBitWidth()) : type;
  }
  Value retype(Value value, Type type) {
    return value.getType() == type
               ? value
               : UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  }

  Value isNonZero(Value value) {
    const Value zero = arith::ConstantOp::create(b, b.getZeroAttr(value.getType()));
    if (value.getType().isFloat())
      return arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, value, zero);
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, value, zero);
  }

  /// From f64, in which the powers of two that bound every integer type are exact.
  Value saturate(Value value, IntegerType to) {
    const Type type = signless(to);
    const unsigned bits = to.getWidth();
    const bool isSigned = !to.isUnsigned();
    const double limit = std::ldexp(1, static_cast<int>(bits) - isSigned);

    Value result = convertScalarToDtype(b, b.getLoc(), value, type, !isSigned);
    const auto replaceIf = [&](arith::CmpFPredicate predicate, double bound, const APInt &by) {
      const Value applies =
          arith::CmpFOp::create(b, predicate, value, floatConstant(value.getType(), bound));
      result = arith::SelectOp::create(
          b, applies, arith::ConstantOp::create(b, b.getIntegerAttr(type, by)), result);
    };
    replaceIf(arith::CmpFPredicate::OGE, limit,
              isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
    replaceIf(arith::CmpFPredicate::OLE, isSigned ? -limit : 0,
              isSigned ? APInt::getSignedMinValue(bits) : APInt::getZero(bits));
    replaceIf(arith::CmpFPredicate::UNO, 0, APInt::getZero(bits));
    return result;
  }

  ImplicitLocOpBuilder b;
};

Value buildEmptyResult(OpBuilder &builder, Operation *op) {
  return tensor::EmptyOp::create(builder, op->getLoc(), op->getResult(0).getType(),
                                 buildResultExtents(builder, op));
}

/// A `linalg.generic` over the result of `op` that yields `element` of the elements of `inputs`.
Value buildGeneric(OpBuilder &builder, Operation *op, ValueRange inputs,
                   function_ref<Value(OpBuilder &, ValueRange)> element) {
  const Value empty = buildEmptyResult(builder, op);
  const int64_t rank = cast<ShapedType>(empty.getType()).getRank();
  const SmallVector<AffineMap> maps(inputs.size() + 1, builder.getMultiDimIdentityMap(rank));
  const SmallVector<utils::IteratorType> iterators(rank, utils::IteratorType::parallel);
  return linalg::GenericOp::create(builder, op->getLoc(), empty.getType(), inputs, empty, maps,
                                   iterators,
                                   [&](OpBuilder &body, Location loc, ValueRange elements) {
                                     linalg::YieldOp::create(body, loc, element(body, elements));
                                   })
      .getResult(0);
}

Value lowerElements(OpBuilder &builder, Operation *op, function_ref<Value(Scalars, Value)> map) {
  return buildGeneric(builder, op, op->getOperand(0), [&](OpBuilder &body, ValueRange elements) {
    return map(Scalars(body, op->getLoc()), elements.front());
  });
}

Value lower(OpBuilder &builder, CastOp op) {
  const Type to = op.getType().getElementType();
  return lowerElements(builder, op, [&](Scalars s, Value x) { return s.convert(x, to); });
}

Value lower(OpBuilder &builder, ScaleOp op) {
  return lowerElements(builder, op, [&](Scalars s, Value x) { return s.scale(x, op.getFactor()); });
}

Value lower(OpBuilder &builder, ConjugateOp op) {
  return lowerElements(builder, op, [](Scalars s, Value x) { return s.conjugate(x); });
}

Value lower(OpBuilder &builder, PermuteOp op) {
  if (op.getAxes().empty())
    return op.getSource();
  return linalg::TransposeOp::create(builder, op.getLoc(), op.getSource(),
                                     buildEmptyResult(builder, op), op.getAxes())
      ->getResult(0);
}

Value lower(OpBuilder &builder, FlipOp op) {
  const Location loc = op.getLoc();
  const SmallVector<Value> shape =
      getValueOrCreateConstantIndexOp(builder, loc, buildResultShape(builder, op));
  return buildGeneric(builder, op, {}, [&](OpBuilder &body, ValueRange) -> Value {
    SmallVector<Value> indices;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      indices.push_back(linalg::IndexOp::create(body, loc, axis));
    for (const int64_t axis : op.getAxes()) {
      const Value one = arith::ConstantIndexOp::create(body, loc, 1);
      const Value last = body.createOrFold<arith::SubIOp>(loc, shape[axis], one);
      indices[axis] = arith::SubIOp::create(body, loc, last, indices[axis]);
    }
    return tensor::ExtractOp::create(body, loc, op.getSource(), indices);
  });
}

Value lower(OpBuilder &builder, ReshapeOp op) {
  const Location loc = op.getLoc();
  const auto reshape = [&](Type type, ArrayRef<OpFoldResult> shape) -> Value {
    const Value extents = tensor::FromElementsOp::create(
        builder, loc, getValueOrCreateConstantIndexOp(builder, loc, shape));
    return tensor::ReshapeOp::create(builder, loc, type, op.getSource(), extents);
  };
  if (op.getType().getRank() > 0)
    return reshape(op.getType(), buildResultShape(builder, op));
  // No tensor of extents describes rank 0.
  return tensor::CollapseShapeOp::create(
      builder, loc, op.getType(), reshape(op.getType().clone({1}), {builder.getIndexAttr(1)}),
      ArrayRef<ReassociationIndices>());
}

struct ToUpstreamPass : impl::ToUpstreamPassBase<ToUpstreamPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](FusedOp fused) { expandFused(rewriter, fused); });
    getOperation()->walk([&](StepInterface op) {
      rewriter.setInsertionPoint(op);
      Value lowered;
      forEachStepOp([&]<typename Op>(Op) {
        if (auto step = dyn_cast<Op>(op.getOperation()))
          lowered = lower(rewriter, step);
      });
      rewriter.replaceOp(op, lowered);
    });
  }
};

} // namespace
} // namespace mlir::reaxis

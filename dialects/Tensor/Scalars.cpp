#include "dialects/Tensor/Scalars.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

#include <cmath>

namespace mlir::reaxis {

static Type computeType(Type type) {
  return fromElementType(type.getContext(), core::compute_type(*toElementType(type)));
}

Type Scalars::working(Type type) { return isa<ComplexType>(type) ? type : computeType(type); }

Value Scalars::constant(Type type, core::Number value) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return makeComplex(constant(complex.getElementType(), value),
                       constant(complex.getElementType(), 0));
  if (type.isFloat())
    return arith::ConstantOp::create(b, b.getFloatAttr(type, static_cast<double>(value)));
  const uint64_t bits = value < 0 ? uint64_t(int64_t(value)) : uint64_t(value);
  const APInt number = APInt(64, bits).zextOrTrunc(type.getIntOrFloatBitWidth());
  return retype(arith::ConstantOp::create(b, b.getIntegerAttr(signless(type), number)), type);
}

Value Scalars::convert(Value value, Type to) {
  const Type from = value.getType();
  if (from == to)
    return value;
  if (auto complex = dyn_cast<ComplexType>(to))
    return makeComplex(convert(real(value), complex.getElementType()),
                       convert(imaginary(value), complex.getElementType()));
  if (to.isFloat() && to.getIntOrFloatBitWidth() <= 8) {
    const double most =
        APFloat::getLargest(cast<FloatType>(to).getFloatSemantics()).convertToDouble();
    value = convert(value, b.getF64Type());
    // A type with no NaN takes one to its largest number.
    value = replaceIf(
        value, isa<Float4E2M1FNType>(to) ? arith::CmpFPredicate::UGT : arith::CmpFPredicate::OGT,
        constant(value.getType(), most));
    value = replaceIf(value, arith::CmpFPredicate::OLT, constant(value.getType(), -most));
    return arith::TruncFOp::create(b, to, value);
  }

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

Value Scalars::scale(Value value, std::complex<double> factor) {
  const Type type = value.getType();
  const Type compute = computeType(type);
  const auto times = [&](double number, Value operand) -> Value {
    return arith::MulFOp::create(b, constant(compute, number), operand);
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

Value Scalars::conjugate(Value value) {
  if (!isa<ComplexType>(value.getType()))
    return value;
  const Value re = real(value);
  return makeComplex(re, arith::NegFOp::create(b, imaginary(value)));
}

Value Scalars::add(Value left, Value right) {
  if (isa<ComplexType>(left.getType()))
    return complex::AddOp::create(b, left, right);
  return arith::AddFOp::create(b, left, right);
}

Value Scalars::mapParts(Value value, function_ref<Value(Value, bool)> map) {
  const Type type = value.getType();
  if (!isa<ComplexType>(type))
    return convert(map(convert(value, computeType(type)), false), type);
  const Value re = map(real(value), false);
  return makeComplex(re, map(imaginary(value), true));
}

Value Scalars::replaceIf(Value value, arith::CmpFPredicate beyond, Value bound) {
  return arith::SelectOp::create(b, arith::CmpFOp::create(b, beyond, value, bound), bound, value);
}

Value Scalars::toBits(Value value) {
  const Type type = value.getType();
  if (isa<ComplexType>(type))
    return joinBits({toBits(real(value)), toBits(imaginary(value))});
  if (type.isFloat())
    return arith::BitcastOp::create(b, b.getIntegerType(type.getIntOrFloatBitWidth()), value);
  return retype(value, signless(type));
}

Value Scalars::fromBits(Value bits, Type to) {
  if (auto complex = dyn_cast<ComplexType>(to)) {
    const Type part = complex.getElementType();
    const unsigned width = part.getIntOrFloatBitWidth();
    const Value re = fromBits(field(bits, arith::ConstantIndexOp::create(b, 0), width), part);
    return makeComplex(
        re, fromBits(field(bits, arith::ConstantIndexOp::create(b, width), width), part));
  }
  return to.isFloat() ? arith::BitcastOp::create(b, to, bits) : retype(bits, to);
}

Value Scalars::field(Value bits, Value first, unsigned width) {
  const Value shift = arith::IndexCastOp::create(b, bits.getType(), first);
  return arith::TruncIOp::create(b, b.getIntegerType(width),
                                 arith::ShRUIOp::create(b, bits, shift));
}

Value Scalars::joinBits(ArrayRef<Value> parts) {
  const unsigned width = parts.front().getType().getIntOrFloatBitWidth();
  const Type type = b.getIntegerType(width * parts.size());
  Value whole = constant(type, 0);
  for (auto [index, part] : llvm::enumerate(parts)) {
    const Value wide = arith::ExtUIOp::create(b, type, part);
    whole = arith::OrIOp::create(b, whole,
                                 arith::ShLIOp::create(b, wide, constant(type, index * width)));
  }
  return whole;
}

Value Scalars::real(Value value) { return complex::ReOp::create(b, value); }
Value Scalars::imaginary(Value value) { return complex::ImOp::create(b, value); }
Value Scalars::makeComplex(Value re, Value im) {
  return complex::CreateOp::create(b, ComplexType::get(re.getType()), re, im);
}

/// `arith` takes only signless integers.
Type Scalars::signless(Type type) {
  return type.isInteger() ? b.getIntegerType(type.getIntOrFloatBitWidth()) : type;
}

Value Scalars::retype(Value value, Type type) {
  return value.getType() == type ? value
                                 : UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

Value Scalars::isNonZero(Value value) {
  const Value zero = arith::ConstantOp::create(b, b.getZeroAttr(value.getType()));
  if (value.getType().isFloat())
    return arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, value, zero);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, value, zero);
}

/// From f64, in which the powers of two that bound every integer type are exact.
Value Scalars::saturate(Value value, IntegerType to) {
  const Type type = signless(to);
  const unsigned bits = to.getWidth();
  const bool isSigned = !to.isUnsigned();
  const double limit = std::ldexp(1, static_cast<int>(bits) - isSigned);

  Value result = convertScalarToDtype(b, b.getLoc(), value, type, !isSigned);
  const auto holdAt = [&](arith::CmpFPredicate predicate, double bound, const APInt &by) {
    const Value applies =
        arith::CmpFOp::create(b, predicate, value, constant(value.getType(), bound));
    result = arith::SelectOp::create(
        b, applies, arith::ConstantOp::create(b, b.getIntegerAttr(type, by)), result);
  };
  holdAt(arith::CmpFPredicate::OGE, limit,
         isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  holdAt(arith::CmpFPredicate::OLE, isSigned ? -limit : 0,
         isSigned ? APInt::getSignedMinValue(bits) : APInt::getZero(bits));
  holdAt(arith::CmpFPredicate::UNO, 0, APInt::getZero(bits));
  return result;
}

} // namespace mlir::reaxis

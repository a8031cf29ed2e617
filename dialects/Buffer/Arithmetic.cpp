#include "dialects/Buffer/Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

namespace mlir::reaxis {

namespace {

using Kind = core::ElementType::Kind;
using OpKind = core::ElementOp::Kind;
using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

constexpr core::ElementType f32{Kind::ieee_float, 4};
constexpr core::ElementType f64{Kind::ieee_float, 8};

bool isHalf(core::ElementType type) { return type.is_float() && type.bytes == 2; }

VectorType typeOf(Value vector) { return cast<VectorType>(vector.getType()); }
unsigned widthOf(Value vector) { return typeOf(vector).getElementTypeBitWidth(); }

/// A constant of the type of `like`.
Value splatInt(Emitter &emitter, Value like, uint64_t value) {
  const APInt bits(widthOf(like), value, /*isSigned=*/false, /*implicitTrunc=*/true);
  return emitter.constant(DenseElementsAttr::get(typeOf(like), bits));
}

Value splatFloat(Emitter &emitter, Value like, double value) {
  const Attribute element = emitter.getFloatAttr(typeOf(like).getElementType(), value);
  return emitter.constant(DenseElementsAttr::get(typeOf(like), element));
}

/// `value OP constant`, on integers.
template <typename Op>
Value with(Emitter &emitter, Value value, uint64_t constant) {
  return Op::create(emitter, value, splatInt(emitter, value, constant));
}

Value test(Emitter &emitter, Value value, IntTest predicate, uint64_t constant) {
  return arith::CmpIOp::create(emitter, predicate, value, splatInt(emitter, value, constant));
}

Value test(Emitter &emitter, Value value, FloatTest predicate, double constant) {
  return arith::CmpFOp::create(emitter, predicate, value, splatFloat(emitter, value, constant));
}

/// `constant` where `condition` holds, and elsewhere the integer `value`.
Value replaceIf(Emitter &emitter, Value condition, uint64_t constant, Value value) {
  return arith::SelectOp::create(emitter, condition, splatInt(emitter, value, constant), value);
}

template <typename Op>
Value castTo(Emitter &emitter, Value value, Type element) {
  return Op::create(emitter, typeOf(value).clone(element), value);
}

Value resizeInteger(Emitter &emitter, Value value, unsigned width, bool isSigned = false) {
  const Type element = emitter.getIntegerType(width);
  if (width == widthOf(value))
    return value;
  if (width < widthOf(value))
    return castTo<arith::TruncIOp>(emitter, value, element);
  return isSigned ? castTo<arith::ExtSIOp>(emitter, value, element)
                  : castTo<arith::ExtUIOp>(emitter, value, element);
}

Value resizeFloat(Emitter &emitter, Value value, Type element) {
  if (element.getIntOrFloatBitWidth() == widthOf(value))
    return value;
  return element.getIntOrFloatBitWidth() < widthOf(value)
             ? castTo<arith::TruncFOp>(emitter, value, element)
             : castTo<arith::ExtFOp>(emitter, value, element);
}

Value bitsOf(Emitter &emitter, Value value) {
  return reinterpret(emitter, value, emitter.getIntegerType(widthOf(value)));
}

Value magnitudeBitsOf(Emitter &emitter, Value value) {
  return with<arith::AndIOp>(emitter, bitsOf(emitter, value), llvm::maxIntN(widthOf(value)));
}

/// Drops the low `count` bits, rounding to nearest even.
Value roundOff(Emitter &emitter, Value bits, unsigned count) {
  const Value isOdd = with<arith::AndIOp>(emitter, with<arith::ShRUIOp>(emitter, bits, count), 1);
  const Value biased = with<arith::AddIOp>(emitter, bits, llvm::maxIntN(count));
  return with<arith::ShRUIOp>(emitter, arith::AddIOp::create(emitter, biased, isOdd), count);
}

/// Real parts from `real`, and imaginary parts from `imaginary`.
Value mergeParts(Emitter &emitter, Value real, Value imaginary) {
  const int64_t length = typeOf(real).getNumElements();
  const auto mask = llvm::map_to_vector(llvm::seq(length),
                                        [&](int64_t part) { return part + part % 2 * length; });
  return vector::ShuffleOp::create(emitter, real, imaginary, mask);
}

} // namespace

Value reinterpret(Emitter &emitter, Value vector, Type element) {
  if (typeOf(vector).getElementType() == element)
    return vector;
  const int64_t bits = typeOf(vector).getNumElements() * widthOf(vector);
  const auto type = VectorType::get({bits / element.getIntOrFloatBitWidth()}, element);
  return vector::BitCastOp::create(emitter, type, vector);
}

Arithmetic::Arithmetic(Emitter &emitter, core::Epilogue epilogue, ValueRange factors,
                       const core::Target &target)
    : emitter(emitter), epilogue(std::move(epilogue)), factors(factors),
      hasF16Conversions(target.isa != core::Isa::x86_64 && target.isa != core::Isa::x86_64_v2) {}

Type Arithmetic::carrier(core::ElementType type) {
  if (isHalf(type) || !(type.is_float() || type.is_complex()))
    return emitter.getIntegerType(8 * type.bytes);
  return core::compute_type(type) == f32 ? emitter.getF32Type() : emitter.getF64Type();
}

Value Arithmetic::apply(Value source, Value destination) {
  const auto computed = [](core::ElementType type) {
    return type.is_complex() ? type : core::compute_type(type);
  };
  // A product stays in the compute type until it is known whether a sum comes next.
  core::ElementType type = epilogue.source;
  core::ElementType held = type;
  Value value = reinterpret(emitter, source, carrier(type));
  int factor = 0;
  for (const core::ElementOp &op : epilogue.ops) {
    value = convert(value, held, type);
    held = op.kind == OpKind::scale ? computed(type) : op.result;
    value = convert(value, type, held);
    if (op.kind == OpKind::scale)
      value = scale(value, type.is_complex(), factor++);
    else if (op.kind == OpKind::conjugate && type.is_complex())
      value = conjugate(value);
    type = op.result;
  }
  if (epilogue.accumulate) {
    const Value old =
        convert(reinterpret(emitter, destination, carrier(type)), type, computed(type));
    value = convert(value, std::exchange(held, computed(type)), computed(type));
    value = arith::AddFOp::create(emitter, value, scale(old, type.is_complex(), factor));
  }
  value = convert(value, held, type);

  const bool onlyConjugates = !epilogue.accumulate && llvm::all_of(epilogue.ops, [](auto op) {
    return op.kind == OpKind::conjugate;
  });
  const bool canBeNaN = type.is_float() || type.is_complex();
  return canBeNaN && !onlyConjugates ? canonicaliseNaN(value, type) : value;
}

Value Arithmetic::convert(Value value, core::ElementType from, core::ElementType to) {
  if (from == to)
    return value;
  if (from.kind == Kind::boolean)
    value = resizeInteger(emitter, test(emitter, value, IntTest::ne, 0), 8);
  if (from.kind == Kind::boolean || from.is_integer())
    return convertInteger(value, from.kind == Kind::signed_int, to);
  return convertFloat(isHalf(from) ? widenHalf(value, from) : value, to);
}

Value Arithmetic::convertInteger(Value value, bool isSigned, core::ElementType to) {
  if (to.kind == Kind::boolean)
    return resizeInteger(emitter, test(emitter, value, IntTest::ne, 0), 8);
  if (to.is_integer())
    return resizeInteger(emitter, value, 8 * to.bytes, isSigned);

  const auto toFloat = [&](Value integer, core::ElementType type) {
    if (widthOf(integer) < 32)
      return castTo<arith::SIToFPOp>(emitter, resizeInteger(emitter, integer, 32, isSigned),
                                     carrier(type));
    return isSigned ? castTo<arith::SIToFPOp>(emitter, integer, carrier(type))
                    : castTo<arith::UIToFPOp>(emitter, integer, carrier(type));
  };
  if (!isHalf(to))
    return toFloat(value, to);
  // Whatever f32 has to round is beyond the range of f16 anyway.
  if (to.kind == Kind::ieee_float || widthOf(value) < 32)
    return narrowToHalf(toFloat(value, f32), to);

  if (widthOf(value) == 64) {
    // Folds the 11 bits that f64 may lack into one sticky bit, so that only the last step rounds.
    const Value low = with<arith::AndIOp>(emitter, value, 0x7ff);
    const Value sticky = with<arith::AndIOp>(
        emitter, arith::OrIOp::create(emitter, value, with<arith::AddIOp>(emitter, low, 0x7ff)),
        ~uint64_t{0x7ff});
    const Value shifted = with<arith::AddIOp>(emitter, value, isSigned ? uint64_t{1} << 52 : 0);
    value = arith::SelectOp::create(
        emitter, test(emitter, shifted, IntTest::ult, uint64_t{1} << 53), value, sticky);
  }
  return convertFloat(toFloat(value, f64), to);
}

Value Arithmetic::convertFloat(Value value, core::ElementType to) {
  if (to.kind == Kind::boolean)
    return resizeInteger(emitter, test(emitter, value, FloatTest::UNE, 0), 8);
  if (to.is_integer())
    return saturate(value, to);
  if (isHalf(to))
    return narrowToHalf(widthOf(value) == 64 ? roundToOddF32(value) : value, to);
  return resizeFloat(emitter, value, carrier(to));
}

/// LLVM's saturating conversions go element by element on x86, so this is a conversion and selects.
Value Arithmetic::saturate(Value value, core::ElementType to) {
  const int width = static_cast<int>(8 * to.bytes);
  const bool isSigned = to.kind == Kind::signed_int;
  const int valueBits = isSigned ? width - 1 : width;
  const double limit = std::ldexp(1.0, valueBits);

  const Type wide = emitter.getIntegerType(std::max(width, 32));
  Value result = isSigned || width < 32 ? castTo<arith::FPToSIOp>(emitter, value, wide)
                                        : castTo<arith::FPToUIOp>(emitter, value, wide);
  result = replaceIf(emitter, test(emitter, value, FloatTest::OGE, limit),
                     llvm::maxUIntN(valueBits), result);
  if (isSigned)
    result = replaceIf(emitter, test(emitter, value, FloatTest::OLE, -limit), llvm::minIntN(width),
                       result);
  result = replaceIf(emitter, test(emitter, value, isSigned ? FloatTest::UNO : FloatTest::ULE, 0),
                     0, result);
  return resizeInteger(emitter, result, width);
}

/// Truncates, and sets the last bit if anything was lost. Rounding that to a much shorter format
/// gives what rounding the f64 itself would.
Value Arithmetic::roundToOddF32(Value value) {
  const Value nearest = resizeFloat(emitter, value, emitter.getF32Type());
  const Value back = resizeFloat(emitter, nearest, emitter.getF64Type());
  const Value wanted = magnitudeBitsOf(emitter, value);
  const Value grew =
      arith::CmpIOp::create(emitter, IntTest::sgt, magnitudeBitsOf(emitter, back), wanted);
  const Value inexact = arith::CmpFOp::create(emitter, FloatTest::ONE, back, value);
  const Value overshot = resizeInteger(emitter, arith::AndIOp::create(emitter, grew, inexact), 32);
  const Value truncated = arith::SubIOp::create(emitter, bitsOf(emitter, nearest), overshot);
  const Value odd = arith::OrIOp::create(emitter, truncated, resizeInteger(emitter, inexact, 32));
  return reinterpret(emitter, odd, emitter.getF32Type());
}

Value Arithmetic::widenHalf(Value bits, core::ElementType type) {
  const Type single = emitter.getF32Type();
  if (type.kind == Kind::ieee_float && hasF16Conversions)
    return resizeFloat(emitter, reinterpret(emitter, bits, emitter.getF16Type()), single);
  const Value wide = resizeInteger(emitter, bits, 32);
  const Value high = with<arith::ShLIOp>(emitter, wide, 16);
  if (type.kind == Kind::brain_float)
    return reinterpret(emitter, high, single);

  const Value magnitude = with<arith::AndIOp>(emitter, wide, 0x7fff);
  const Value aligned = with<arith::ShLIOp>(emitter, magnitude, 13);
  const Value normal = with<arith::AddIOp>(emitter, aligned, (127 - 15) << 23);
  const Value infinite = with<arith::OrIOp>(emitter, aligned, 0x7f800000);
  const Value count = castTo<arith::SIToFPOp>(emitter, magnitude, single);
  const Value subnormal =
      bitsOf(emitter, arith::MulFOp::create(emitter, count, splatFloat(emitter, count, 0x1p-24)));
  Value result = arith::SelectOp::create(emitter, test(emitter, magnitude, IntTest::slt, 0x400),
                                         subnormal, normal);
  result = arith::SelectOp::create(emitter, test(emitter, magnitude, IntTest::sge, 0x7c00),
                                   infinite, result);
  result = arith::OrIOp::create(emitter, result, with<arith::AndIOp>(emitter, high, 0x80000000));
  return reinterpret(emitter, result, single);
}

Value Arithmetic::narrowToHalf(Value value, core::ElementType type) {
  if (type.kind == Kind::ieee_float && hasF16Conversions)
    return bitsOf(emitter, resizeFloat(emitter, value, emitter.getF16Type()));
  const Value isNaN = test(emitter, value, FloatTest::UNO, 0);
  const Value bits = bitsOf(emitter, value);
  if (type.kind == Kind::brain_float)
    return resizeInteger(emitter, replaceIf(emitter, isNaN, 0x7fc0, roundOff(emitter, bits, 16)),
                         16);

  const Value magnitude = magnitudeBitsOf(emitter, value);
  const Value normal =
      roundOff(emitter, with<arith::SubIOp>(emitter, magnitude, (127 - 15) << 23), 13);
  // The last bit of 0.5 is worth that of a subnormal f16, so adding it does the rounding.
  const Value sum =
      arith::AddFOp::create(emitter, reinterpret(emitter, magnitude, emitter.getF32Type()),
                            splatFloat(emitter, value, 0.5));
  const Value subnormal = with<arith::SubIOp>(emitter, bitsOf(emitter, sum), 0x3f000000);
  Value result = arith::SelectOp::create(
      emitter, test(emitter, magnitude, IntTest::slt, (127 - 14) << 23), subnormal, normal);
  result =
      replaceIf(emitter, test(emitter, magnitude, IntTest::sge, (127 + 16) << 23), 0x7c00, result);
  result = replaceIf(emitter, isNaN, 0x7e00, result);
  const Value sign = with<arith::AndIOp>(emitter, with<arith::ShRUIOp>(emitter, bits, 16), 0x8000);
  return resizeInteger(emitter, arith::OrIOp::create(emitter, result, sign), 16);
}

Value Arithmetic::scale(Value value, bool isComplex, int factor) {
  const auto splat = [&](Value part) {
    const Value wide =
        vector::BroadcastOp::create(emitter, typeOf(value).clone(emitter.getF64Type()), part);
    return resizeFloat(emitter, wide, typeOf(value).getElementType());
  };
  const Value byReal = arith::MulFOp::create(emitter, splat(factors[2 * factor]), value);
  if (!isComplex)
    return byReal;

  const Value imaginary = splat(factors[2 * factor + 1]);
  const auto exchange = llvm::map_to_vector(llvm::seq(typeOf(value).getNumElements()),
                                            [](int64_t part) { return part ^ 1; });
  const Value exchanged = vector::ShuffleOp::create(emitter, value, value, exchange);
  const Value signs = mergeParts(emitter, arith::NegFOp::create(emitter, imaginary), imaginary);
  const Value product =
      arith::AddFOp::create(emitter, byReal, arith::MulFOp::create(emitter, signs, exchanged));
  // A real factor must not turn an infinite part into NaN by way of 0 * inf.
  return arith::SelectOp::create(emitter, test(emitter, imaginary, FloatTest::OEQ, 0), byReal,
                                 product);
}

Value Arithmetic::conjugate(Value value) {
  return mergeParts(emitter, value, arith::NegFOp::create(emitter, value));
}

/// Which payload a NaN gets depends on the ISA and on the order of operands, which LLVM may change.
Value Arithmetic::canonicaliseNaN(Value value, core::ElementType type) {
  const unsigned width = widthOf(value);
  const unsigned fractionBits = type.kind == Kind::brain_float ? 7
                                : width == 16                  ? 10
                                : width == 32                  ? 23
                                                               : 52;
  const uint64_t infinity = llvm::maxIntN(width) & ~llvm::maxUIntN(fractionBits);
  const Value isNaN = isHalf(type)
                          ? test(emitter, magnitudeBitsOf(emitter, value), IntTest::sgt, infinity)
                          : test(emitter, value, FloatTest::UNO, 0);
  return replaceIf(emitter, isNaN, infinity | uint64_t{1} << (fractionBits - 1),
                   bitsOf(emitter, value));
}

} // namespace mlir::reaxis

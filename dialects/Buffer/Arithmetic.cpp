#include "dialects/Buffer/Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

namespace mlir::reaxis {

namespace {

using Kind = core::Primitive::Kind;
using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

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

/// Booleans and packed floats are held as integers.
Type carrier(Emitter &emitter, core::ElementType type) {
  if (!type.is_float() || core::format_of(type).is_packed())
    return emitter.getIntegerType(8 * type.bytes);
  return type == core::f32_format.type ? emitter.getF32Type() : emitter.getF64Type();
}

Value roundInteger(Emitter &emitter, Value value, bool isSigned, Type to) {
  if (widthOf(value) < 32)
    return castTo<arith::SIToFPOp>(emitter, resizeInteger(emitter, value, 32, isSigned), to);
  return isSigned ? castTo<arith::SIToFPOp>(emitter, value, to)
                  : castTo<arith::UIToFPOp>(emitter, value, to);
}

/// Folds the 11 bits that f64 may lack into one sticky bit.
Value roundToOddF64(Emitter &emitter, Value value, bool isSigned) {
  const Value low = with<arith::AndIOp>(emitter, value, 0x7ff);
  const Value sticky = with<arith::AndIOp>(
      emitter, arith::OrIOp::create(emitter, value, with<arith::AddIOp>(emitter, low, 0x7ff)),
      ~uint64_t{0x7ff});
  const Value shifted = with<arith::AddIOp>(emitter, value, isSigned ? uint64_t{1} << 52 : 0);
  value = arith::SelectOp::create(emitter, test(emitter, shifted, IntTest::ult, uint64_t{1} << 53),
                                  value, sticky);
  return roundInteger(emitter, value, isSigned, emitter.getF64Type());
}

/// `value` if it compares so with `bound`, and otherwise `bound`. This is a minimum or a maximum as
/// x86 has them.
Value bound(Emitter &emitter, Value value, FloatTest predicate, double bound) {
  return arith::SelectOp::create(emitter, test(emitter, value, predicate, bound), value,
                                 splatFloat(emitter, value, bound));
}

/// To an integer of under 32 bits, whose limits every float holds.
Value saturateNarrow(Emitter &emitter, Value value, unsigned width, bool isSigned) {
  const int64_t least = isSigned ? llvm::minIntN(width) : 0;
  const int64_t most = llvm::maxIntN(isSigned ? width : width + 1);
  if (isSigned)
    value = bound(emitter, value, FloatTest::ORD, 0);
  value = bound(emitter, value, FloatTest::OGT, static_cast<double>(least));
  value = bound(emitter, value, FloatTest::OLT, static_cast<double>(most));
  value = castTo<arith::FPToSIOp>(emitter, value, emitter.getI32Type());
  // These change nothing, and let the narrowing be a saturating pack.
  value = with<arith::MinSIOp>(emitter, with<arith::MaxSIOp>(emitter, value, least), most);
  return resizeInteger(emitter, value, width);
}

/// AArch64's own conversions saturate as we do. On x86 LLVM would go element by element, so there
/// this is a conversion and selects.
Value saturate(Emitter &emitter, Value value, core::ElementType to, const core::Target &target) {
  const int width = static_cast<int>(8 * to.bytes);
  const bool isSigned = to.kind == core::ElementType::Kind::signed_int;
  if (target.is_aarch64())
    return LLVM::CallIntrinsicOp::create(
               emitter, typeOf(value).clone(emitter.getIntegerType(width)),
               emitter.getStringAttr(isSigned ? "llvm.fptosi.sat" : "llvm.fptoui.sat"), value)
        .getResult(0);
  if (width < 32)
    return saturateNarrow(emitter, value, width, isSigned);
  const int valueBits = isSigned ? width - 1 : width;
  const double limit = std::ldexp(1.0, valueBits);

  const Type integer = emitter.getIntegerType(width);
  Value result = isSigned ? castTo<arith::FPToSIOp>(emitter, value, integer)
                          : castTo<arith::FPToUIOp>(emitter, value, integer);
  result = replaceIf(emitter, test(emitter, value, FloatTest::OGE, limit),
                     llvm::maxUIntN(valueBits), result);
  if (isSigned)
    result = replaceIf(emitter, test(emitter, value, FloatTest::OLE, -limit), llvm::minIntN(width),
                       result);
  return replaceIf(emitter, test(emitter, value, isSigned ? FloatTest::UNO : FloatTest::ULE, 0), 0,
                   result);
}

Value roundToOddF32(Emitter &emitter, Value value) {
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

Value unpack(Emitter &emitter, Value bits, core::FloatFormat format) {
  const core::Packing packing(format);
  const Type single = emitter.getF32Type();
  const Value wide = resizeInteger(emitter, bits, 32);
  const Value high = with<arith::ShLIOp>(emitter, wide, packing.sign_shift);
  if (packing.is_prefix())
    return reinterpret(emitter, high, single);

  const Value magnitude = with<arith::AndIOp>(emitter, wide, format.sign() - 1);
  const Value aligned = with<arith::ShLIOp>(emitter, magnitude, packing.dropped_bits);
  const Value normal = with<arith::AddIOp>(emitter, aligned, packing.rebias);
  const Value infinite = with<arith::OrIOp>(emitter, aligned, core::f32_format.infinity());
  const Value count = castTo<arith::SIToFPOp>(emitter, magnitude, single);
  const Value unit = splatFloat(emitter, count, std::bit_cast<float>(packing.least_subnormal));
  const Value subnormal = bitsOf(emitter, arith::MulFOp::create(emitter, count, unit));
  Value result = arith::SelectOp::create(
      emitter, test(emitter, magnitude, IntTest::slt, format.least_normal()), subnormal, normal);
  if (format.has_nan())
    result = arith::SelectOp::create(
        emitter, test(emitter, magnitude, IntTest::sge, format.largest() + 1), infinite, result);
  const Value sign = with<arith::AndIOp>(emitter, high, core::f32_format.sign());
  return reinterpret(emitter, arith::OrIOp::create(emitter, result, sign), single);
}

/// A float of 16 bits or fewer, whose exponent fits that of f16, through the CPU's conversion.
Value unpackAsF16(Emitter &emitter, Value bits, core::FloatFormat format) {
  constexpr core::FloatFormat f16 = core::f16_format;
  const Value wide = resizeInteger(emitter, bits, f16.bits());
  Value half = wide == bits ? bits : with<arith::ShLIOp>(emitter, wide, f16.bits() - format.bits());
  const int rebias = f16.bias() - format.bias();
  if (rebias != 0) {
    const Value magnitude = with<arith::AndIOp>(emitter, wide, format.sign() - 1);
    half = arith::OrIOp::create(
        emitter, with<arith::AndIOp>(emitter, half, f16.sign()),
        with<arith::ShLIOp>(emitter, magnitude, f16.fraction_bits - format.fraction_bits));
    if (format.has_nan())
      half = replaceIf(emitter, test(emitter, magnitude, IntTest::sgt, format.largest()),
                       f16.quiet_nan(), half);
  }
  const Value single =
      resizeFloat(emitter, reinterpret(emitter, half, emitter.getF16Type()), emitter.getF32Type());
  return rebias == 0 ? single
                     : arith::MulFOp::create(emitter, single,
                                             splatFloat(emitter, single, std::ldexp(1, rebias)));
}

/// A float of 8 bits or fewer, through the CPU's conversion to f16, so that most of the work is on
/// half as many registers. Rounding to odd first keeps that conversion exact wherever it matters.
Value packAsF16(Emitter &emitter, Value value, core::FloatFormat format) {
  constexpr core::FloatFormat f16 = core::f16_format;
  const uint64_t low = llvm::maxUIntN(core::f32_format.fraction_bits - format.fraction_bits - 2);
  const Value bits = bitsOf(emitter, value);
  const Value carried = with<arith::AddIOp>(emitter, with<arith::AndIOp>(emitter, bits, low), low);
  Value odd = reinterpret(
      emitter, with<arith::AndIOp>(emitter, arith::OrIOp::create(emitter, bits, carried), ~low),
      emitter.getF32Type());
  if (const int rebias = format.bias() - f16.bias(); rebias != 0)
    odd = arith::MulFOp::create(emitter, odd, splatFloat(emitter, odd, std::ldexp(1, rebias)));
  const Value half = bitsOf(emitter, resizeFloat(emitter, odd, emitter.getF16Type()));

  const int dropped = f16.fraction_bits - format.fraction_bits;
  const Value magnitude = magnitudeBitsOf(emitter, half);
  const Value rounded = roundOff(
      emitter, with<arith::MinSIOp>(emitter, magnitude, format.largest() << dropped), dropped);
  const Value sign = with<arith::AndIOp>(
      emitter, with<arith::ShRUIOp>(emitter, half, f16.bits() - format.bits()), format.sign());
  return resizeInteger(emitter,
                       replaceIf(emitter, test(emitter, magnitude, IntTest::sgt, f16.infinity()),
                                 format.quiet_nan(), arith::OrIOp::create(emitter, rounded, sign)),
                       8);
}

Value pack(Emitter &emitter, Value value, core::FloatFormat format) {
  const core::Packing packing(format);
  const Value isNaN = test(emitter, value, FloatTest::UNO, 0);
  const Value bits = bitsOf(emitter, value);
  if (packing.is_prefix()) {
    const Value rounded = roundOff(emitter, bits, packing.dropped_bits);
    return resizeInteger(emitter, replaceIf(emitter, isNaN, format.quiet_nan(), rounded),
                         format.bits());
  }
  Value magnitude = magnitudeBitsOf(emitter, value);
  if (format.saturates())
    magnitude = with<arith::MinSIOp>(emitter, magnitude, packing.largest);
  const Value normal = roundOff(emitter, with<arith::SubIOp>(emitter, magnitude, packing.rebias),
                                packing.dropped_bits);
  const Value sum = arith::AddFOp::create(
      emitter, reinterpret(emitter, magnitude, emitter.getF32Type()),
      splatFloat(emitter, value, std::bit_cast<float>(packing.subnormal_rounder)));
  const Value subnormal =
      with<arith::SubIOp>(emitter, bitsOf(emitter, sum), packing.subnormal_rounder);
  Value result = arith::SelectOp::create(
      emitter, test(emitter, magnitude, IntTest::slt, packing.least_normal), subnormal, normal);
  if (!format.saturates())
    result = replaceIf(emitter, test(emitter, magnitude, IntTest::sge, packing.overflow),
                       format.infinity(), result);
  const Value sign = with<arith::AndIOp>(
      emitter, with<arith::ShRUIOp>(emitter, bits, packing.sign_shift), format.sign());
  result =
      replaceIf(emitter, isNaN, format.quiet_nan(), arith::OrIOp::create(emitter, result, sign));
  return resizeInteger(emitter, result, 8 * format.type.bytes);
}

/// Whether `primitive` packs what `last` has widened, and has only zeros to drop from each f32.
bool onlyTruncates(const core::Primitive &primitive, const core::Primitive *last) {
  if (primitive.kind != Kind::pack || !last || last->on_old != primitive.on_old)
    return false;
  const core::FloatFormat format = core::format_of(primitive.to);
  return core::Packing(format).is_prefix() && last->from.bytes == 1 &&
         (last->kind == Kind::unpack || last->kind == Kind::round);
}

/// The f64 `number` in the type of `like`.
Value splat(Emitter &emitter, Value like, Value number) {
  const Value wide =
      vector::BroadcastOp::create(emitter, typeOf(like).clone(emitter.getF64Type()), number);
  return resizeFloat(emitter, wide, typeOf(like).getElementType());
}

/// Adding the least number whose last place is 1 does the rounding, where LLVM would call a
/// library.
Value nearest(Emitter &emitter, Value value, const core::Target &target) {
  if (target.rounds_to_integers())
    return LLVM::RoundEvenOp::create(emitter, value);
  const double rounder = widthOf(value) == 32 ? 0x1p23 : 0x1p52;
  const Value magnitude = LLVM::FAbsOp::create(emitter, value),
              term = splatFloat(emitter, value, rounder);
  const Value whole =
      arith::SubFOp::create(emitter, arith::AddFOp::create(emitter, magnitude, term), term);
  return arith::SelectOp::create(emitter, test(emitter, magnitude, FloatTest::OLT, rounder),
                                 LLVM::CopySignOp::create(emitter, whole, value), value);
}

/// The reciprocal leaves the loop, and one exact correction gives the true quotient if nothing
/// overflows or underflows (Brisebarre, Muller and Raina, IEEE Trans. Computers 53, 2004). It is
/// subtracted, so that a zero keeps its sign.
Value divideByReciprocal(Emitter &emitter, Value value, Value divisor) {
  const Value reciprocal = arith::DivFOp::create(emitter, splatFloat(emitter, value, 1), divisor);
  const Value estimate = arith::MulFOp::create(emitter, value, reciprocal);
  const Value excess =
      LLVM::FMAOp::create(emitter, estimate, divisor, arith::NegFOp::create(emitter, value));
  return LLVM::FMAOp::create(emitter, arith::NegFOp::create(emitter, excess), reciprocal, estimate);
}

/// x86 shifts no bytes, and what a shift of pairs lets in is masked off anyway. A lane that holds
/// no element is frozen, so that it does not poison its neighbour.
Value takeHalf(Emitter &emitter, Value value, Value shift, const core::Target &target) {
  Value words = value;
  if (target.architecture == core::Architecture::x86_64 && typeOf(value).getNumElements() % 16 == 0)
    words = reinterpret(emitter, LLVM::FreezeOp::create(emitter, value), emitter.getI16Type());
  const Value high =
      reinterpret(emitter, with<arith::ShRUIOp>(emitter, words, 4), emitter.getI8Type());
  return with<arith::AndIOp>(
      emitter, arith::SelectOp::create(emitter, test(emitter, shift, IntTest::ne, 0), high, value),
      15);
}

Value clampHalf(Emitter &emitter, Value value, bool isSigned) {
  if (!isSigned)
    return with<arith::MinUIOp>(emitter, value, 15);
  return with<arith::AndIOp>(
      emitter, with<arith::MinSIOp>(emitter, with<arith::MaxSIOp>(emitter, value, -8), 7), 15);
}

Value multiplyComplex(Emitter &emitter, Value value, Value real, Value imaginary) {
  const Value byReal = arith::MulFOp::create(emitter, real, value);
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

/// On the bits, since a GPU's negation may change a NaN.
Value conjugate(Emitter &emitter, Value value) {
  const Value bits = bitsOf(emitter, value);
  return mergeParts(emitter, bits,
                    with<arith::XOrIOp>(emitter, bits, uint64_t{1} << (widthOf(bits) - 1)));
}

/// Which payload a NaN gets depends on the ISA and on the order of operands, which LLVM may change.
Value tidyNaN(Emitter &emitter, Value value, core::FloatFormat format) {
  const Value isNaN = format.is_packed()
                          ? test(emitter, magnitudeBitsOf(emitter, value), IntTest::sgt,
                                 format.largest() + (format.has_infinity() ? 1 : 0))
                          : test(emitter, value, FloatTest::UNO, 0);
  return replaceIf(emitter, isNaN, format.quiet_nan(), bitsOf(emitter, value));
}

} // namespace

Value reinterpret(Emitter &emitter, Value vector, Type element) {
  if (typeOf(vector).getElementType() == element)
    return vector;
  const int64_t bits = typeOf(vector).getNumElements() * widthOf(vector);
  const auto type = VectorType::get({bits / element.getIntOrFloatBitWidth()}, element);
  return vector::BitCastOp::create(emitter, type, vector);
}

Value joinHalves(Emitter &emitter, Value low, Value high) {
  return arith::OrIOp::create(emitter, low, with<arith::ShLIOp>(emitter, high, 4));
}

Value applyPrimitives(Emitter &emitter, ArrayRef<core::Primitive> primitives, bool isComplex,
                      Value source, const Inputs &inputs, const core::Target &target) {
  Value destination = inputs.destination;
  const auto isNative = [&](core::ElementType packed) {
    return packed == core::f16_format.type && target.converts_f16();
  };
  const core::Primitive *last = nullptr;
  bool isTidy = false; // Whether the last primitive left only the canonical NaN.
  const auto emit = [&](const core::Primitive &primitive, Value value) -> Value {
    const core::ElementType from = primitive.from, to = primitive.to;
    const bool isSigned = from.kind == core::ElementType::Kind::signed_int;
    const auto second = [&] {
      return primitive.operand >= 0
                 ? reinterpret(emitter, inputs.operand(primitive.operand),
                               typeOf(value).getElementType())
                 : splat(emitter, value, inputs.factors[size_t{2} * primitive.factor]);
    };
    const auto term = [&] {
      return isComplex ? mergeParts(emitter, second(), splatFloat(emitter, value, 0)) : second();
    };
    const auto replaceWhere = [&](FloatTest predicate) {
      const Value limit = second();
      return arith::SelectOp::create(
          emitter, arith::CmpFOp::create(emitter, predicate, value, limit), limit, value);
    };
    switch (primitive.kind) {
    case Kind::unpack:
      return target.converts_f16() &&
                     core::format_of(from).exponent_bits <= core::f16_format.exponent_bits
                 ? unpackAsF16(emitter, value, core::format_of(from))
                 : unpack(emitter, value, core::format_of(from));
    case Kind::pack:
      if (onlyTruncates(primitive, last))
        return resizeInteger(emitter, with<arith::ShRUIOp>(emitter, bitsOf(emitter, value), 16),
                             16);
      if (core::format_of(to).saturates() && target.converts_f16())
        return packAsF16(emitter, value, core::format_of(to));
      return isNative(to) ? bitsOf(emitter, resizeFloat(emitter, value, emitter.getF16Type()))
                          : pack(emitter, value, core::format_of(to));
    case Kind::test:
      return resizeInteger(emitter,
                           from.is_float() ? test(emitter, value, FloatTest::UNE, 0)
                                           : test(emitter, value, IntTest::ne, 0),
                           8);
    case Kind::wrap:
      return resizeInteger(emitter, value, 8 * to.bytes, isSigned);
    case Kind::round:
      return from.is_float() ? resizeFloat(emitter, value, carrier(emitter, to))
                             : roundInteger(emitter, value, isSigned, carrier(emitter, to));
    case Kind::saturate:
      return saturate(emitter, value, to, target);
    case Kind::round_to_odd:
      return from.is_float() ? roundToOddF32(emitter, value)
                             : roundToOddF64(emitter, value, isSigned);
    case Kind::multiply:
      if (isComplex && primitive.factor >= 0)
        return multiplyComplex(emitter, value, second(),
                               splat(emitter, value, inputs.factors[2 * primitive.factor + 1]));
      return arith::MulFOp::create(emitter, second(), value);
    case Kind::divide:
      return primitive.is_in_range && target.fuses_multiply_add()
                 ? divideByReciprocal(emitter, value, second())
                 : arith::DivFOp::create(emitter, value, second());
    case Kind::add:
      return arith::AddFOp::create(emitter, value, term());
    case Kind::subtract:
      return arith::SubFOp::create(emitter, value, term());
    case Kind::at_least:
      return replaceWhere(FloatTest::OLT);
    case Kind::at_most:
      return replaceWhere(FloatTest::OGT);
    case Kind::nearest:
      return nearest(emitter, value, target);
    case Kind::take_half:
      return takeHalf(emitter, value, second(), target);
    case Kind::extend_half:
      return with<arith::SubIOp>(emitter, with<arith::XOrIOp>(emitter, value, 8), 8);
    case Kind::wrap_half:
      return with<arith::AndIOp>(emitter, value, 15);
    case Kind::clamp_half:
      return clampHalf(emitter, value, isSigned);
    case Kind::conjugate:
      return conjugate(emitter, value);
    case Kind::add_old:
      return arith::AddFOp::create(emitter, value, destination);
    case Kind::tidy_nan:
      return isTidy ? value : tidyNaN(emitter, value, core::format_of(from));
    }
    llvm_unreachable("a primitive of no known kind");
  };
  for (const core::Primitive &primitive : primitives) {
    Value &value = primitive.on_old ? destination : source;
    value = emit(primitive, reinterpret(emitter, value, carrier(emitter, primitive.from)));
    isTidy =
        primitive.kind == Kind::pack && !isNative(primitive.to) && !onlyTruncates(primitive, last);
    last = &primitive;
  }
  return source;
}

} // namespace mlir::reaxis

// The rules of runtime/core/epilogue.h as Halide expressions.
//
// Halide leaves out-of-range casts undefined, assumes that signed arithmetic never overflows, and
// rounds twice on its way from f64 to f16. So NaNs are tested and halves are rounded on unsigned
// bits, and a cast sees only values for which it is defined.

#include "compiler/halide/module/module.h"

#include <algorithm>
#include <cmath>

namespace reaxis::compiler::halide {

namespace {

using Halide::cast;
using Halide::Expr;
using Halide::reinterpret;
using Halide::select;
using Halide::UInt;
using Kind = core::ElementType::Kind;
using OpKind = core::ElementOp::Kind;

/// The real or imaginary part of a number. A half or a bool is held as its unsigned bits.
struct Scalar {
  core::ElementType type;
  Expr value;
};
using Number = std::vector<Scalar>;

constexpr core::ElementType f32{Kind::ieee_float, 4};
constexpr core::ElementType f64{Kind::ieee_float, 8};

int bits_in(core::ElementType type) { return static_cast<int>(8 * type.bytes); }
bool is_half(core::ElementType type) { return type.is_float() && type.bytes == 2; }

core::ElementType scalar_type(core::ElementType type) {
  return type.is_complex() ? core::compute_type(type) : type;
}

Halide::Type carrier(core::ElementType type) {
  if (type.kind == Kind::signed_int)
    return Halide::Int(bits_in(type));
  return type.is_float() && !is_half(type) ? Halide::Float(bits_in(type)) : UInt(bits_in(type));
}

Expr as(Halide::Type type, const Expr &bits) {
  return bits.type() == type ? bits : reinterpret(type, bits);
}
Expr bits_of(const Expr &value) { return as(UInt(value.type().bits()), value); }

/// An unsigned constant as wide as `like`.
Expr word(const Expr &like, uint64_t value) {
  const int bits = like.type().bits();
  return Halide::Internal::make_const(UInt(bits), value << (64 - bits) >> (64 - bits));
}
Expr real(const Expr &like, double value) {
  return Halide::Internal::make_const(like.type(), value);
}

uint64_t sign_bit(int bits) { return uint64_t{1} << (bits - 1); }
Expr magnitude_of(const Expr &value) {
  return bits_of(value) & word(value, sign_bit(value.type().bits()) - 1);
}

int fraction_bits(core::ElementType type) {
  return type.kind == Kind::brain_float ? 7 : type.bytes == 2 ? 10 : type.bytes == 4 ? 23 : 52;
}
uint64_t infinity_bits(core::ElementType type) {
  return sign_bit(bits_in(type)) - (uint64_t{1} << fraction_bits(type));
}
Expr is_nan(const Scalar &x) {
  return magnitude_of(x.value) > word(x.value, infinity_bits(x.type));
}

/// Drops the low `count` bits, rounding to nearest even.
Expr round_off(const Expr &bits, int count) {
  return (bits + word(bits, sign_bit(count) - 1) + ((bits >> count) & 1)) >> count;
}

/// The same bits in units of another width.
Units regroup(const Units &units, int bits) {
  const int old_bits = units.front().type().bits();
  Units result;
  for (int at = 0; at < old_bits * std::ssize(units); at += std::min(bits, old_bits)) {
    const Expr &unit = units[at / old_bits];
    const Expr piece = cast(UInt(bits), at % old_bits == 0 ? unit : unit >> (at % old_bits));
    if (at % bits == 0)
      result.push_back(piece);
    else
      result.back() = result.back() | (piece << (at % bits));
  }
  return result;
}

Number decode(const Units &units, core::ElementType type) {
  const core::ElementType scalar = scalar_type(type);
  Number number;
  for (const Expr &bits : regroup(units, bits_in(scalar)))
    number.push_back({scalar, as(carrier(scalar), bits)});
  return number;
}

/// Halide merges a narrowing cast with the cast before it, and so drops a rounding, unless there is
/// arithmetic between the two. LLVM removes the product.
Expr narrow_float(Halide::Type type, const Expr &value) {
  return cast(type, value * real(value, 1));
}

/// Truncates, and sets the last bit if anything was lost, so that rounding again loses nothing.
Expr round_to_odd_f32(const Expr &value) {
  const Expr nearest = narrow_float(carrier(f32), value);
  const Expr got = magnitude_of(cast<double>(nearest));
  const Expr wanted = magnitude_of(value);
  const Expr truncated = bits_of(nearest) - cast<uint32_t>(got > wanted);
  return reinterpret<float>(truncated | cast<uint32_t>(got != wanted));
}

/// Folds the 11 bits that f64 may lack into one sticky bit.
Expr round_to_odd_f64(const Expr &integer) {
  const Expr bits = bits_of(integer);
  const Expr low = word(bits, 0x7ff);
  const Expr offset = word(bits, integer.type().is_int() ? uint64_t{1} << 52 : 0);
  const Expr is_exact = bits + offset < word(bits, uint64_t{1} << 53);
  return cast<double>(
      as(integer.type(), select(is_exact, bits, (bits | ((bits & low) + low)) & ~low)));
}

Expr saturate(const Scalar &x, core::ElementType to) {
  const bool is_signed = to.kind == Kind::signed_int;
  const int bits = bits_in(to);
  const int value_bits = is_signed ? bits - 1 : bits;
  const double limit = std::ldexp(1.0, value_bits);
  // Halide folds a signed conversion whose bits are taken into an unsigned one, so it is given no
  // negative number.
  const Expr absolute = as(x.value.type(), magnitude_of(x.value));
  const Expr whole = bits_of(cast(bits < 32 ? Halide::Int(32) : carrier(to), absolute));
  const Expr is_negative = bits_of(x.value) >= word(x.value, sign_bit(bits_in(x.type)));
  const Expr in_range = is_signed ? select(is_negative, word(whole, 0) - whole, whole) : whole;
  const Expr result = select(is_nan(x), word(in_range, 0), x.value >= real(x.value, limit),
                             word(in_range, ~uint64_t{0} >> (64 - value_bits)),
                             x.value <= real(x.value, is_signed ? -limit : 0),
                             word(in_range, is_signed ? sign_bit(bits) : 0), in_range);
  return as(carrier(to), cast(UInt(bits), result));
}

Expr widen_f16(const Expr &half) {
  const Expr magnitude = cast<uint32_t>(magnitude_of(half));
  const Expr subnormal = bits_of(cast<float>(cast<int32_t>(magnitude)) * 0x1p-24F);
  const Expr bias = select(magnitude >= 0x7c00, word(magnitude, (255 - 31) << 23),
                           word(magnitude, (127 - 15) << 23));
  const Expr sign = cast<uint32_t>(half >> 15) << 31;
  return reinterpret<float>(sign | select(magnitude < 0x400, subnormal, (magnitude << 13) + bias));
}

Expr narrow_to_f16(const Expr &single) {
  const Expr magnitude = magnitude_of(single);
  // The last bit of 0.5 is worth that of a subnormal f16, so adding it does the rounding.
  const Expr subnormal = bits_of(reinterpret<float>(magnitude) + 0.5F) - 0x3f000000;
  const Expr result =
      select(is_nan({f32, single}), word(single, 0x7e00), magnitude >= ((127 + 16) << 23),
             word(single, 0x7c00), magnitude < ((127 - 14) << 23), subnormal,
             round_off(magnitude - ((127 - 15) << 23), 13));
  return cast<uint16_t>(result | ((bits_of(single) >> 16) & 0x8000));
}

class Converter {
public:
  explicit Converter(const Halide::Target &target)
      : has_f16_(HALIDE_VERSION_MAJOR >= 21 && target.has_feature(Halide::Target::F16C)) {}

  Number operator()(Number number, core::ElementType to) const {
    to = scalar_type(to);
    for (Scalar &x : number)
      if (x.type != to)
        x = {to, x.type.is_float() ? from_float(widen(x), to) : from_integer(x, to)};
    return number;
  }

private:
  Expr from_integer(const Scalar &x, core::ElementType to) const {
    Expr is_set = cast<uint8_t>(x.value != 0);
    const Expr value = x.type.kind == Kind::boolean ? is_set : x.value;
    if (to.kind == Kind::boolean)
      return is_set;
    if (to.is_integer())
      return as(carrier(to), cast(UInt(bits_in(to)), value));
    if (!is_half(to))
      return cast(carrier(to), value);
    // Whatever f32 has to round is beyond the range of f16 anyway.
    if (to.kind == Kind::ieee_float || x.type.bytes < 4)
      return narrow(cast<float>(value), to);
    return from_float({f64, x.type.bytes == 8 ? round_to_odd_f64(value) : cast<double>(value)}, to);
  }

  Expr from_float(const Scalar &x, core::ElementType to) const {
    if (to.kind == Kind::boolean)
      return cast<uint8_t>(magnitude_of(x.value) != 0);
    if (to.is_integer())
      return saturate(x, to);
    if (is_half(to))
      return narrow(x.type == f64 ? round_to_odd_f32(x.value) : x.value, to);
    return to == f32 && x.type == f64 ? narrow_float(carrier(to), x.value)
                                      : cast(carrier(to), x.value);
  }

  Scalar widen(const Scalar &x) const {
    if (!is_half(x.type))
      return x;
    if (x.type.kind == Kind::brain_float)
      return {f32, reinterpret<float>(cast<uint32_t>(x.value) << 16)};
    return {f32,
            has_f16_ ? cast<float>(reinterpret(Halide::Float(16), x.value)) : widen_f16(x.value)};
  }

  Expr narrow(const Expr &single, core::ElementType to) const {
    if (to.kind == Kind::brain_float)
      return cast<uint16_t>(
          select(is_nan({f32, single}), word(single, 0x7fc0), round_off(bits_of(single), 16)));
    return has_f16_ ? bits_of(narrow_float(Halide::Float(16), single)) : narrow_to_f16(single);
  }

  bool has_f16_;
};

Number scale(Number number, const Operands &operands, int factor) {
  const Expr x = number.front().value;
  const Expr a = cast(x.type(), operands.factors[2 * factor]);
  if (number.size() == 1)
    return {{number.front().type, a * x}};
  const Expr y = number.back().value;
  const Expr b = cast(x.type(), operands.factors[2 * factor + 1]);
  // A real factor must not turn an infinite part into NaN by way of 0 * inf.
  const Expr is_real = magnitude_of(b) == 0;
  number.front().value = select(is_real, a * x, a * x - b * y);
  number.back().value = select(is_real, a * y, a * y + b * x);
  return number;
}

Expr negate(const Expr &value) {
  return as(value.type(), bits_of(value) ^ word(value, sign_bit(value.type().bits())));
}

Expr with_canonical_nan(const Scalar &x) {
  const uint64_t nan = infinity_bits(x.type) | sign_bit(fraction_bits(x.type));
  return select(is_nan(x), word(x.value, nan), bits_of(x.value));
}

} // namespace

Units apply_epilogue(const core::Epilogue &epilogue, const Operands &operands, int64_t unit_bytes,
                     const Halide::Target &target) {
  const Converter convert(target);
  core::ElementType type = epilogue.source;
  Number number = decode(operands.source, type);
  int factor = 0;
  for (const core::ElementOp &op : epilogue.ops) {
    // A product stays in the compute type until it is known whether a sum comes next.
    number = convert(number, type);
    type = op.result;
    if (op.kind == OpKind::scale)
      number = scale(convert(number, core::compute_type(type)), operands, factor++);
    else if (op.kind == OpKind::cast)
      number = convert(number, type);
    else if (type.is_complex())
      number.back().value = negate(number.back().value);
  }
  if (epilogue.accumulate) {
    const core::ElementType wide = core::compute_type(type);
    const Number old = scale(convert(decode(operands.previous, type), wide), operands, factor);
    number = convert(number, wide);
    for (size_t part = 0; part < number.size(); ++part)
      number[part].value = number[part].value + old[part].value;
  }

  const bool keeps_nans =
      !epilogue.accumulate && std::ranges::all_of(epilogue.ops, [](const core::ElementOp &op) {
        return op.kind == OpKind::conjugate;
      });
  Units result;
  for (const Scalar &x : convert(number, type))
    result.push_back(x.type.is_float() && !keeps_nans ? with_canonical_nan(x) : bits_of(x.value));
  return regroup(result, static_cast<int>(8 * unit_bytes));
}

} // namespace reaxis::compiler::halide

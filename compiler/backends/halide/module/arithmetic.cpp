// Each core::Primitive as a Halide expression.
//
// Halide leaves out-of-range casts undefined, assumes that signed arithmetic never overflows, and
// rounds twice on its way from f64 to f16. So NaNs are tested and floats are packed on unsigned
// bits, and a cast sees only values for which it is defined.

#include "compiler/backends/halide/module/module.h"

#include "runtime/core/kernel/lower_epilogue.h"
#include "runtime/core/support/error.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace reaxis::compiler::halide {

namespace {

using Halide::cast;
using Halide::Expr;
using Halide::reinterpret;
using Halide::select;
using Halide::UInt;
using Kind = core::Primitive::Kind;

/// The real part of a number, and any imaginary one.
using Number = std::vector<Expr>;

int bits_in(core::ElementType type) { return static_cast<int>(8 * type.bytes); }

/// A packed float or a bool is held as its unsigned bits.
Halide::Type carrier(core::ElementType type) {
  if (type.kind == core::ElementType::Kind::signed_int)
    return Halide::Int(bits_in(type));
  const bool is_held_as_float = type.is_float() && !core::format_of(type).is_packed();
  return is_held_as_float ? Halide::Float(bits_in(type)) : UInt(bits_in(type));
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

Expr is_nan(const Expr &value, core::FloatFormat format) {
  return magnitude_of(value) > word(value, format.infinity());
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
  const core::ElementType part = core::part_type(type);
  Number number = regroup(units, bits_in(part));
  for (Expr &bits : number)
    bits = as(carrier(part), bits);
  return number;
}

/// Halide merges a narrowing cast with the cast before it, and so drops a rounding, unless there is
/// arithmetic between the two. LLVM removes the product.
Expr narrow_float(Halide::Type type, const Expr &value) {
  return cast(type, value * real(value, 1));
}

Expr round_to_odd_f32(const Expr &value) {
  const Expr nearest = narrow_float(Halide::Float(32), value);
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

Expr saturate(const Expr &x, core::FloatFormat from, core::ElementType to) {
  const bool is_signed = to.kind == core::ElementType::Kind::signed_int;
  const int bits = bits_in(to);
  const int value_bits = is_signed ? bits - 1 : bits;
  const double limit = std::ldexp(1.0, value_bits);
  // Halide folds a signed conversion whose bits are taken into an unsigned one, so it is given no
  // negative number.
  const Expr absolute = as(x.type(), magnitude_of(x));
  const Expr whole = bits_of(cast(bits < 32 ? Halide::Int(32) : carrier(to), absolute));
  const Expr is_negative = bits_of(x) >= word(x, from.sign());
  const Expr in_range = is_signed ? select(is_negative, word(whole, 0) - whole, whole) : whole;
  const Expr result = select(is_nan(x, from), word(in_range, 0), x >= real(x, limit),
                             word(in_range, ~uint64_t{0} >> (64 - value_bits)),
                             x <= real(x, is_signed ? -limit : 0),
                             word(in_range, is_signed ? sign_bit(bits) : 0), in_range);
  return as(carrier(to), cast(UInt(bits), result));
}

Expr unpack(const Expr &packed, core::FloatFormat format) {
  const core::Packing packing(format);
  if (packing.is_prefix())
    return reinterpret<float>(cast<uint32_t>(packed) << packing.sign_shift);
  const Expr magnitude = cast<uint32_t>(magnitude_of(packed));
  const Expr subnormal = bits_of(cast<float>(cast<int32_t>(magnitude)) *
                                 std::bit_cast<float>(packing.least_subnormal));
  const uint64_t to_infinity =
      core::f32_format.infinity() - (format.infinity() << packing.dropped_bits);
  const Expr bias = select(magnitude >= word(magnitude, format.infinity()),
                           word(magnitude, to_infinity), word(magnitude, packing.rebias));
  const Expr sign = cast<uint32_t>(packed >> (format.bits() - 1)) << 31;
  return reinterpret<float>(sign | select(magnitude < word(magnitude, format.least_normal()),
                                          subnormal, (magnitude << packing.dropped_bits) + bias));
}

Expr pack(const Expr &single, core::FloatFormat format) {
  const core::Packing packing(format);
  const Expr was_nan = is_nan(single, core::f32_format), nan = word(single, format.quiet_nan());
  if (packing.is_prefix())
    return cast(UInt(format.bits()),
                select(was_nan, nan, round_off(bits_of(single), packing.dropped_bits)));
  const Expr magnitude = magnitude_of(single);
  const Expr subnormal =
      bits_of(reinterpret<float>(magnitude) + std::bit_cast<float>(packing.subnormal_rounder)) -
      word(single, packing.subnormal_rounder);
  const Expr result =
      select(was_nan, nan, magnitude >= word(single, packing.overflow),
             word(single, format.infinity()), magnitude < word(single, packing.least_normal),
             subnormal, round_off(magnitude - word(single, packing.rebias), packing.dropped_bits));
  const Expr sign = (bits_of(single) >> packing.sign_shift) & word(single, format.sign());
  return cast(UInt(format.bits()), result | sign);
}

/// On the bits, since Halide's own rounding may call a library.
Expr nearest(const Expr &x) {
  const core::FloatFormat format = x.type().bits() == 32 ? core::f32_format : core::f64_format;
  const Expr rounder = real(x, std::ldexp(1.0, format.fraction_bits)), magnitude = magnitude_of(x);
  const Expr whole = bits_of(Halide::strict_float(as(x.type(), magnitude) + rounder - rounder));
  return as(x.type(), select(magnitude < word(x, format.power_of_two(format.fraction_bits)),
                             whole | (bits_of(x) & word(x, format.sign())), bits_of(x)));
}

Number multiply(const Number &number, std::span<const Expr> factor) {
  const Expr &x = number.front(), &y = number.back();
  const Expr a = cast(x.type(), factor[0]), b = cast(x.type(), factor[1]);
  if (number.size() == 1)
    return {a * x};
  // A real factor must not turn an infinite part into NaN by way of 0 * inf.
  const Expr is_real = magnitude_of(b) == 0;
  return {select(is_real, a * x, a * x - b * y), select(is_real, a * y, a * y + b * x)};
}

} // namespace

Units apply_epilogue(const core::Epilogue &epilogue, const Operands &operands, int64_t unit_bytes,
                     const Halide::Target &target) {
  const auto is_native = [&](core::ElementType packed) {
    return packed == core::f16_format.type && HALIDE_VERSION_MAJOR >= 21 &&
           target.has_feature(Halide::Target::F16C);
  };
  Number value = decode(operands.source, epilogue.source);
  Number old = epilogue.accumulate ? decode(operands.previous, epilogue.result()) : Number();
  const auto emit = [&](const core::Primitive &primitive, const Number &number,
                        size_t part) -> Expr {
    const core::ElementType from = primitive.from, to = primitive.to;
    const Expr &x = number[part];
    const auto factor = [&] {
      return cast(x.type(), operands.factors[size_t{2} * primitive.factor]);
    };
    // Halide would drop the sum with a constant zero, which turns -0 into 0.
    const auto term = [&] { return cast(x.type(), operands.factors[2 * primitive.factor + part]); };
    const auto bounded = [&](const Expr &is_outside) {
      return as(x.type(), select(is_outside && !is_nan(x, core::format_of(from)), bits_of(factor()),
                                 bits_of(x)));
    };
    switch (primitive.kind) {
    case Kind::unpack:
      return is_native(from) ? cast<float>(reinterpret(Halide::Float(16), x))
                             : unpack(x, core::format_of(from));
    case Kind::pack:
      return is_native(to) ? bits_of(narrow_float(Halide::Float(16), x))
                           : pack(x, core::format_of(to));
    case Kind::test:
      return cast<uint8_t>((from.is_float() ? magnitude_of(x) : x) != 0);
    case Kind::wrap:
      return as(carrier(to), cast(UInt(bits_in(to)), x));
    case Kind::round:
      return from == core::f64_format.type ? narrow_float(carrier(to), x) : cast(carrier(to), x);
    case Kind::saturate:
      return saturate(x, core::format_of(from), to);
    case Kind::round_to_odd:
      return from.is_float() ? round_to_odd_f32(x) : round_to_odd_f64(x);
    case Kind::multiply:
      return multiply(number, std::span(operands.factors).subspan(2 * primitive.factor))[part];
    case Kind::divide:
      return x / factor();
    case Kind::add:
      return x + term();
    case Kind::subtract:
      return x - term();
    case Kind::at_least:
      return bounded(x < factor());
    case Kind::at_most:
      return bounded(x > factor());
    case Kind::nearest:
      return nearest(x);
    case Kind::extend_half:
    case Kind::wrap_half:
    case Kind::clamp_half:
    case Kind::take_half:
      break;
    case Kind::conjugate:
      return part == 0 ? x : as(x.type(), bits_of(x) ^ word(x, core::format_of(from).sign()));
    case Kind::add_old:
      return x + old[part];
    case Kind::tidy_nan:
      return select(is_nan(x, core::format_of(from)), word(x, core::format_of(from).quiet_nan()),
                    bits_of(x));
    }
    core::fail(core::Fault::internal, "a primitive is of a kind that Halide declines");
  };
  for (const core::Primitive &primitive : core::lower_epilogue(epilogue)) {
    Number &number = primitive.on_old ? old : value;
    const Number before = number;
    for (size_t part = 0; part < number.size(); ++part)
      number[part] = emit(primitive, before, part);
  }
  std::ranges::transform(value, value.begin(), bits_of);
  return regroup(value, static_cast<int>(8 * unit_bytes));
}

} // namespace reaxis::compiler::halide

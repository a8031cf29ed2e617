#include "runtime/generic/passes.h"

#include "runtime/core/support/error.h"
#include "runtime/generic/convert.h"
#include "runtime/generic/simd.h"

#include <functional>

namespace reaxis::runtime::generic {
namespace {

using core::ElementType;
using Kind = core::Primitive::Kind;

/// `out[i] = map(in[i], i)`.
template <typename In, typename Map>
void transform(const std::byte *in, std::byte *out, int64_t count, Map map) {
  for (int64_t i = 0; i < count; ++i) {
    const auto value = map(load<In>(in + i * sizeof(In)), i);
    store(out + i * sizeof value, value);
  }
}

/// The pass that applies `Map`, a lambda with no captures, to each number.
template <typename In, typename Map>
Pass::Function pass_of(Map) {
  return [](const std::byte *in, std::byte *out, int64_t count, const std::byte *) {
    transform<In>(in, out, count, [](In value, int64_t) { return Map()(value); });
  };
}

template <typename T, typename Op>
void factor_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *factor) {
  const auto real = static_cast<T>(load<double>(factor));
  transform<T>(in, out, count, [real](T value, int64_t) { return Op()(value, real); });
}

template <typename T>
void complex_scale_pass(const std::byte *in, std::byte *out, int64_t count,
                        const std::byte *factor) {
  struct Complex {
    T re, im;
  };
  const auto a = static_cast<T>(load<double>(factor));
  const auto b = static_cast<T>(load<double>(factor + sizeof(double)));
  if (b == 0)
    return factor_pass<T, std::multiplies<>>(in, out, count, factor);
  transform<Complex>(in, out, count / 2, [a, b](Complex z, int64_t) {
    return Complex{a * z.re - b * z.im, a * z.im + b * z.re};
  });
}

template <typename Bits>
void conjugate_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *) {
  transform<Bits>(in, out, count, [](Bits bits, int64_t i) {
    return bits ^ static_cast<Bits>(i) << (8 * sizeof(Bits) - 1);
  });
}

template <typename T, typename Op>
void each_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *other) {
  transform<T>(in, out, count,
               [other](T value, int64_t i) { return Op()(value, load<T>(other + i * sizeof(T))); });
}

// Each of these returns what `visit` does for a zero of the C++ type of `type`.

template <typename Visit>
Pass::Function with_float(ElementType type, Visit visit) {
  return type.bytes == sizeof(float) ? visit(float{}) : visit(double{});
}

template <typename Visit>
Pass::Function with_integer(ElementType type, Visit visit) {
  Pass::Function pass = nullptr;
  with_unsigned(type.bytes, [&]<typename T>(T) {
    pass = type.kind == ElementType::Kind::signed_int ? visit(std::make_signed_t<T>{}) : visit(T{});
  });
  return pass;
}

template <typename Visit>
Pass::Function with_number(ElementType type, Visit visit) {
  return type.is_float() ? with_float(type, visit) : with_integer(type, visit);
}

/// The pass to or from the packed float `type`, which is in the table's `row` or after it.
template <size_t row = 0>
Pass::Function packing_pass(Kind kind, ElementType type) {
  static constexpr core::FloatFormat format = core::float_formats[row];
  using Bits = std::conditional_t<format.bits() == 16, uint16_t, uint8_t>;
  if constexpr (format.is_packed())
    if (type == format.type)
      return kind == Kind::pack
                 ? pass_of<float>([](float value) { return Bits(pack<format>(value)); })
                 : pass_of<Bits>([](Bits bits) { return unpack<format>(bits); });
  if constexpr (row + 1 < core::float_formats.size())
    return packing_pass<row + 1>(kind, type);
  core::fail(core::Fault::internal, "the generic kernel cannot convert ", to_string(type));
}

/// Null if there is nothing to do.
Pass::Function unary_pass(const core::Primitive &primitive) {
  const ElementType from = primitive.from, to = primitive.to;
  const bool single = from == core::f32_format.type;
  switch (primitive.kind) {
  case Kind::unpack:
    return packing_pass(Kind::unpack, from);
  case Kind::pack:
    return packing_pass(Kind::pack, to);
  case Kind::test:
    return with_number(from, []<typename T>(T) {
      return pass_of<T>([](T value) { return uint8_t(value != 0); });
    });
  case Kind::wrap:
  case Kind::round:
    return with_number(from, [&]<typename From>(From) {
      const auto cast_to = []<typename To>(To) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): i8 is a number.
        return pass_of<From>([](From value) { return static_cast<To>(value); });
      };
      Pass::Function pass = with_float(to, cast_to);
      if constexpr (std::is_integral_v<From>)
        if (!to.is_float())
          with_unsigned(to.bytes, [&](auto zero) { pass = cast_to(zero); });
      return pass;
    });
  case Kind::saturate:
    return with_float(from, [&]<typename From>(From) {
      return with_integer(to, []<typename To>(To) {
        return pass_of<From>([](From value) { return saturate<To>(value); });
      });
    });
  case Kind::round_to_odd: {
    const auto round = [](auto value) { return round_to_odd(value); };
    return from.is_float()                              ? pass_of<double>(round)
           : from.kind == ElementType::Kind::signed_int ? pass_of<int64_t>(round)
                                                        : pass_of<uint64_t>(round);
  }
  case Kind::extend_half:
    return pass_of<uint8_t>([](uint8_t half) { return uint8_t((half ^ 8) - 8); });
  case Kind::wrap_half:
    return pass_of<uint8_t>([](uint8_t value) { return uint8_t(value & 15); });
  case Kind::clamp_half:
    return to.is_signed()
               ? pass_of<int8_t>(
                     [](int8_t value) { return uint8_t(std::clamp<int8_t>(value, -8, 7) & 15); })
               : pass_of<uint8_t>([](uint8_t value) { return std::min<uint8_t>(value, 15); });
  case Kind::nearest:
    return with_float(
        from, []<typename T>(T) { return pass_of<T>([](T value) { return nearest(value); }); });
  case Kind::conjugate:
    return single ? conjugate_pass<uint32_t> : conjugate_pass<uint64_t>;
  case Kind::multiply:
  case Kind::divide:
  case Kind::add:
  case Kind::subtract:
  case Kind::at_least:
  case Kind::at_most:
  case Kind::take_half:
  case Kind::add_old:
    break;
  case Kind::tidy_nan:
    if (core::format_of(from).is_packed())
      break; // Packing has done it.
    return with_float(from, []<typename T>(T) {
      return pass_of<T>(
          [](T value) { return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value; });
    });
  }
  return nullptr;
}

/// A bound leaves a NaN alone.
template <typename T>
Pass binary_pass(const core::Primitive &primitive, bool is_complex) {
  const auto with = [&]<typename Op>(Op) -> Pass {
    // The imaginary part takes another value than the real one.
    const bool parts_differ =
        is_complex && (primitive.kind == Kind::add || primitive.kind == Kind::subtract);
    return {primitive, parts_differ ? nullptr : factor_pass<T, Op>, each_pass<T, Op>};
  };
  if (primitive.kind == Kind::multiply)
    return {primitive, is_complex ? complex_scale_pass<T> : factor_pass<T, std::multiplies<>>,
            each_pass<T, std::multiplies<>>};
  return primitive.kind == Kind::divide     ? with(std::divides<>())
         : primitive.kind == Kind::subtract ? with(std::minus<>())
         : primitive.kind == Kind::at_least ? with([](T x, T low) { return x < low ? low : x; })
         : primitive.kind == Kind::at_most  ? with([](T x, T high) { return x > high ? high : x; })
                                            : with(std::plus<>());
}

} // namespace

std::vector<Pass> choose_passes(const std::vector<core::Primitive> &primitives, bool is_complex) {
  constexpr auto take_half = [](uint8_t byte, uint8_t shift) {
    return uint8_t(shift != 0 ? byte >> 4 : byte & 15);
  };
  std::vector<Pass> passes;
  for (const core::Primitive &primitive : primitives) {
    if (primitive.kind == Kind::take_half)
      passes.push_back({primitive, nullptr, each_pass<uint8_t, decltype(take_half)>});
    else if (primitive.factor >= 0 || primitive.operand >= 0 || primitive.kind == Kind::add_old)
      passes.push_back(primitive.from == core::f32_format.type
                           ? binary_pass<float>(primitive, is_complex)
                           : binary_pass<double>(primitive, is_complex));
    else if (const Pass::Function run = unary_pass(primitive))
      passes.push_back({primitive, run});
  }
  return passes;
}

Pass::Function sum_pass(ElementType type) {
  return with_float(type, []<typename T>(T) { return each_pass<T, std::plus<>>; });
}

} // namespace reaxis::runtime::generic

#include "runtime/core/kernel/encoding.h"

#include "runtime/core/kernel/lower_epilogue.h"

#include <cmath>
#include <limits>

namespace reaxis::core {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64);

/// The bits of a finite magnitude. They are above the format's largest if it overflows.
uint64_t round_magnitude(Number magnitude, FloatFormat format) {
  const int exponent = std::max(std::ilogb(magnitude), 1 - format.bias());
  if (exponent > format.bias() + 1)
    return format.sign();
  const Number units = std::ldexp(magnitude, format.fraction_bits - exponent);
  const auto whole = static_cast<uint64_t>(units);
  const Number rest = units - static_cast<Number>(whole);
  const bool rounds_up = rest > 0.5 || (rest == 0.5 && whole % 2 == 1);
  return format.power_of_two(exponent) - format.least_normal() + whole + (rounds_up ? 1 : 0);
}

uint64_t float_bits(Number value, FloatFormat format) {
  if (std::isnan(value))
    return format.quiet_nan();
  const uint64_t magnitude =
      std::isinf(value) ? format.sign() : round_magnitude(std::abs(value), format);
  return (magnitude > format.largest() ? format.infinity() : magnitude) |
         (std::signbit(value) ? format.sign() : 0);
}

} // namespace

bool can_hold(ElementType type, Number value) {
  type = part_type(type);
  if (type.is_float()) {
    const FloatFormat format = format_of(type);
    return std::isnan(value)   ? format.has_nan()
           : std::isinf(value) ? format.has_infinity()
                               : round_magnitude(std::abs(value), format) <= format.largest();
  }
  const Number limit = std::ldexp(Number(1), type.value_bits());
  return value == std::floor(value) && value < limit && value >= (type.is_signed() ? -limit : 0);
}

void encode(Number value, ElementType type, std::vector<std::byte> &bytes) {
  const ElementType part = part_type(type);
  uint64_t bits = part.is_float() ? float_bits(value, format_of(part))
                  : value < 0     ? static_cast<uint64_t>(static_cast<int64_t>(value))
                                  : static_cast<uint64_t>(value);
  if (type.is_half_byte())
    bits &= 15;
  for (int64_t index = 0; index < type.bytes; ++index, bits >>= 8)
    bytes.push_back(std::byte(bits));
}

} // namespace reaxis::core

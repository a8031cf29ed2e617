// The binary layout of each float type.

#pragma once

#include "runtime/core/kernel/element_type.h"

#include <algorithm>
#include <array>

namespace reaxis::core {

/// A sign, an exponent and a fraction, with the subnormals of IEEE 754.
struct FloatFormat {
  /// What the highest exponent holds, other than numbers.
  enum class Specials { infinities_and_nans, one_nan, none };

  ElementType type;
  int exponent_bits;
  int fraction_bits;
  Specials specials = Specials::infinities_and_nans;

  constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  /// Whether it is computed on as `f32`, and otherwise held as its bits.
  constexpr bool is_packed() const { return bits() < 32; }
  /// Whether a cast makes what is too large, infinity too, its largest number.
  constexpr bool saturates() const { return bits() <= 8; }
  constexpr bool has_infinity() const { return specials == Specials::infinities_and_nans; }
  constexpr bool has_nan() const { return specials != Specials::none; }

  // Bit patterns.
  constexpr uint64_t power_of_two(int exponent) const {
    return uint64_t(exponent + bias()) << fraction_bits;
  }
  constexpr uint64_t least_normal() const { return power_of_two(1 - bias()); }
  constexpr uint64_t infinity() const { return power_of_two(bias() + 1); }
  constexpr uint64_t largest() const {
    return has_infinity() ? infinity() - 1 : sign() - (has_nan() ? 2 : 1);
  }
  /// What any NaN is cast to. With none to be had it is the largest number, as in ONNX.
  constexpr uint64_t quiet_nan() const {
    return has_infinity() ? infinity() | least_normal() / 2 : sign() - 1;
  }
  constexpr uint64_t sign() const { return uint64_t{1} << (bits() - 1); }

  /// The least subnormal is 2 to this power.
  constexpr int least_exponent() const { return 1 - bias() - fraction_bits; }
};

inline constexpr FloatFormat f16_format{{ElementType::Kind::ieee_float, 2}, 5, 10};
inline constexpr FloatFormat bf16_format{{ElementType::Kind::brain_float, 2}, 8, 7};
inline constexpr FloatFormat f32_format{{ElementType::Kind::ieee_float, 4}, 8, 23};
inline constexpr FloatFormat f64_format{{ElementType::Kind::ieee_float, 8}, 11, 52};
inline constexpr std::array float_formats{
    f16_format,
    bf16_format,
    f32_format,
    f64_format,
    FloatFormat{{ElementType::Kind::float8_e4m3fn}, 4, 3, FloatFormat::Specials::one_nan},
    FloatFormat{{ElementType::Kind::float8_e5m2}, 5, 2},
    FloatFormat{{ElementType::Kind::float4_e2m1}, 2, 1, FloatFormat::Specials::none}};

/// `type` is a float.
constexpr FloatFormat format_of(ElementType type) {
  return *std::ranges::find(float_formats, type, &FloatFormat::type);
}

/// How the bits of an `f32` relate to those of a packed format.
struct Packing {
  constexpr explicit Packing(FloatFormat packed)
      : dropped_bits(f32_format.fraction_bits - packed.fraction_bits),
        sign_shift(f32_format.bits() - packed.bits()),
        rebias(f32_format.power_of_two(-packed.bias())),
        least_subnormal(f32_format.power_of_two(packed.least_exponent())),
        least_normal(f32_format.power_of_two(1 - packed.bias())),
        overflow(f32_format.power_of_two(packed.bias() + 1)),
        largest(uint32_t(packed.largest() << dropped_bits) + rebias),
        subnormal_rounder(
            f32_format.power_of_two(packed.least_exponent() + f32_format.fraction_bits)) {}

  /// Whether the packed format is just the leading bits of an `f32`.
  constexpr bool is_prefix() const { return rebias == 0; }

  int dropped_bits;
  int sign_shift;
  // Bit patterns of `f32`, which a prefix does not need.
  uint32_t rebias; ///< What its exponent has more than the packed one's, for the same value.
  uint32_t least_subnormal, least_normal; ///< Of the packed format.
  uint32_t overflow;                      ///< The least power of two that the packed format lacks.
  uint32_t largest;                       ///< Of the packed format.
  /// Its last place is worth the least subnormal, so that adding it to one does the rounding.
  uint32_t subnormal_rounder;
};

} // namespace reaxis::core

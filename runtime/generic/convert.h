// The conversions of core::Primitive on scalars. They have no branches that a compiler cannot turn
// into selects, and need no hardware support for packed floats.

#pragma once

#include "runtime/core/kernel/float_format.h"

#include <bit>
#include <cmath>
#include <limits>

namespace reaxis::runtime::generic {

inline uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
inline float float_of(uint32_t bits) { return std::bit_cast<float>(bits); }

template <core::FloatFormat format>
float unpack(uint32_t bits) {
  constexpr core::Packing packing(format);
  if constexpr (packing.is_prefix())
    return float_of(bits << packing.sign_shift);
  constexpr auto sign = uint32_t(format.sign()), infinity = uint32_t(format.infinity());
  // A lone NaN has a fraction too, and so stays one.
  constexpr uint32_t to_infinity = core::f32_format.infinity() - (infinity << packing.dropped_bits);
  const uint32_t magnitude = bits & (sign - 1);
  const uint32_t rebias = magnitude > uint32_t(format.largest()) ? to_infinity : packing.rebias;
  const float result =
      magnitude < uint32_t(format.least_normal())
          ? static_cast<float>(int32_t(magnitude)) * float_of(packing.least_subnormal)
          : float_of((magnitude << packing.dropped_bits) + rebias);
  return float_of(bits_of(result) | (bits & sign) << packing.sign_shift);
}

/// `bits / 2^dropped`, to nearest even.
inline uint32_t round_off(uint32_t bits, int dropped) {
  return (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

/// Any NaN becomes the canonical one.
template <core::FloatFormat format>
uint32_t pack(float value) {
  constexpr core::Packing packing(format);
  constexpr auto nan = uint32_t(format.quiet_nan());
  if constexpr (packing.is_prefix())
    return std::isnan(value) ? nan : round_off(bits_of(value), packing.dropped_bits);
  const float magnitude =
      format.saturates() ? std::min(std::abs(value), float_of(packing.largest)) : std::abs(value);
  const uint32_t subnormal =
      bits_of(magnitude + float_of(packing.subnormal_rounder)) - packing.subnormal_rounder;
  const uint32_t normal = round_off(bits_of(magnitude) - packing.rebias, packing.dropped_bits);
  const uint32_t bits = !format.saturates() && magnitude >= float_of(packing.overflow)
                            ? uint32_t(format.infinity())
                        : magnitude < float_of(packing.least_normal) ? subnormal
                                                                     : normal;
  return std::isnan(value)
             ? nan
             : bits | (bits_of(value) >> packing.sign_shift & uint32_t(format.sign()));
}

/// Adding the least number whose last place is 1 does the rounding.
template <typename T>
T nearest(T value) {
  constexpr T rounder = 1 / std::numeric_limits<T>::epsilon();
  const T magnitude = std::abs(value);
  return std::copysign(magnitude < rounder ? magnitude + rounder - rounder : magnitude, value);
}

inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const uint32_t truncated = bits_of(nearest) - (std::abs(nearest) > std::abs(value));
  return float_of(truncated | (nearest != value));
}

/// A large value folds the bits that a double lacks into the lowest one that it has.
template <std::integral T>
double round_to_odd(T value) {
  const bool exact = std::abs(static_cast<double>(value)) < 0x1p53 || (value & 0x7ff) == 0;
  return static_cast<double>(exact ? value : (value & ~T{0x7ff}) | 0x800);
}

template <typename To, typename From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  if (value >= static_cast<From>(Limits::max()))
    return Limits::max();
  if (value <= static_cast<From>(Limits::min()))
    return Limits::min();
  return std::isnan(value) ? 0 : static_cast<To>(value);
}

} // namespace reaxis::runtime::generic

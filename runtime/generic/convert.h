// Casts between scalars, by the rules of runtime/core/epilogue.h. They have no branches that a
// compiler cannot turn into selects, and need no hardware support for 16-bit floats.

#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace reaxis::runtime::generic {

enum class Bool : uint8_t {};
enum class Half : uint16_t {};
enum class Brain : uint16_t {};

inline float to_float(Brain value) { return std::bit_cast<float>(uint32_t(value) << 16); }

inline float to_float(Half value) {
  const uint32_t magnitude = uint32_t(value) & 0x7fff;
  const uint32_t rebias = (magnitude >= 0x7c00 ? 255 - 31 : 127 - 15) << 23;
  const float result = magnitude < 0x400 ? static_cast<float>(int32_t(magnitude)) * 0x1p-24f
                                         : std::bit_cast<float>((magnitude << 13) + rebias);
  return std::bit_cast<float>(std::bit_cast<uint32_t>(result) | (uint32_t(value) & 0x8000) << 16);
}

/// `bits / 2^dropped`, to nearest even.
inline uint32_t round_off(uint32_t bits, int dropped) {
  return (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

inline Brain to_brain(float value) {
  return Brain(std::isnan(value) ? 0x7fc0 : round_off(std::bit_cast<uint32_t>(value), 16));
}

inline Half to_half(float value) {
  const float magnitude = std::abs(value);
  // The last place of 0.5f is worth 2^-24, as a subnormal's is, so the addition does the rounding.
  const uint32_t subnormal = std::bit_cast<uint32_t>(magnitude + 0.5f) & 0x7ff;
  const uint32_t normal = round_off(std::bit_cast<uint32_t>(magnitude) - ((127 - 15) << 23), 13);
  const uint32_t bits = magnitude >= 0x1p16f ? 0x7c00 : magnitude < 0x1p-14f ? subnormal : normal;
  return Half(std::isnan(value) ? 0x7e00 : bits | (std::bit_cast<uint32_t>(value) >> 16 & 0x8000));
}

/// Truncates and marks an inexact result in its last bit. Rounding that to a 16-bit float gives
/// what rounding `value` once would.
template <typename T>
float round_to_odd(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    // A large value first folds the bits that a double lacks into the lowest one that it has.
    const bool exact = std::abs(static_cast<double>(value)) < 0x1p53 || (value & 0x7ff) == 0;
    return round_to_odd(static_cast<double>(exact ? value : (value & ~T{0x7ff}) | 0x800));
  } else {
    const double exact = value;
    const auto nearest = static_cast<float>(exact);
    const uint32_t truncated =
        std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(exact));
    return std::bit_cast<float>(truncated | (nearest != exact));
  }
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

template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_same_v<From, Bool>)
    return value != Bool{};
  else if constexpr (std::is_enum_v<From>)
    return to_float(value);
  else if constexpr (std::is_same_v<To, Bool>)
    return Bool(value != 0);
  else if constexpr (std::is_same_v<To, Half>)
    return to_half(round_to_odd(value));
  else if constexpr (std::is_same_v<To, Brain>)
    return to_brain(round_to_odd(value));
  else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>)
    return saturate<To>(value);
  else
    return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse): i8 is a number.
}

} // namespace reaxis::runtime::generic

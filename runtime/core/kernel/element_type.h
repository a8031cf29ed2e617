#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace reaxis::core {

/// What the bytes of one element mean.
struct ElementType {
  enum class Kind {
    opaque,
    boolean,
    signed_int,
    unsigned_int,
    ieee_float,
    brain_float,
    complex,
    float8_e4m3fn,
    float8_e5m2,
    int4,
    uint4,
    float4_e2m1
  };

  Kind kind = Kind::opaque;
  /// Of a complex number, both parts. A 4-bit number has a byte to itself while it is computed on,
  /// and in a workspace, but shares one in a tensor.
  int64_t bytes = 1;

  constexpr bool is_opaque() const { return kind == Kind::opaque; }
  constexpr bool is_signed() const { return kind == Kind::signed_int || kind == Kind::int4; }
  constexpr bool is_integer() const {
    return is_signed() || kind == Kind::unsigned_int || kind == Kind::uint4;
  }
  constexpr bool is_float8() const {
    return kind == Kind::float8_e4m3fn || kind == Kind::float8_e5m2;
  }
  constexpr bool is_float() const {
    return kind == Kind::ieee_float || kind == Kind::brain_float || is_float8() ||
           kind == Kind::float4_e2m1;
  }
  constexpr bool is_half_byte() const {
    return kind == Kind::int4 || kind == Kind::uint4 || kind == Kind::float4_e2m1;
  }
  /// Of an integer or a bool, without its sign. Opaque bytes have none.
  constexpr int value_bits() const {
    if (!is_integer())
      return kind == Kind::boolean ? 1 : 0;
    return (is_half_byte() ? 4 : 8 * int(bytes)) - (is_signed() ? 1 : 0);
  }
  constexpr bool is_complex() const { return kind == Kind::complex; }
  friend auto operator<=>(const ElementType &, const ElementType &) = default;
};

/// Takes `f32`, `float32`, `bytes3` and the like, in any case.
ElementType parse_element_type(std::string_view name);
std::string to_string(ElementType type);

} // namespace reaxis::core

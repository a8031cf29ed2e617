#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace reaxis::core {

/// What the bytes of one element mean.
struct ElementType {
  enum class Kind { opaque, boolean, signed_int, unsigned_int, ieee_float, brain_float, complex };

  Kind kind = Kind::opaque;
  int64_t bytes = 1; ///< Of a complex number, both parts.

  constexpr bool is_opaque() const { return kind == Kind::opaque; }
  constexpr bool is_integer() const {
    return kind == Kind::signed_int || kind == Kind::unsigned_int;
  }
  constexpr bool is_float() const { return kind == Kind::ieee_float || kind == Kind::brain_float; }
  constexpr bool is_complex() const { return kind == Kind::complex; }
  friend auto operator<=>(const ElementType &, const ElementType &) = default;
};

/// Takes `f32`, `float32`, `bytes3` and the like, in any case.
ElementType parse_element_type(std::string_view name);
std::string to_string(ElementType type);

} // namespace reaxis::core

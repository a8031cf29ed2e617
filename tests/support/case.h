// The tests' own description of a request and its call, and the naive reference that applies it.

#pragma once

#include "tests/support/scalar.h"

#include <optional>

namespace reaxis::test {

using Numbers = std::vector<int64_t>;

struct Step {
  enum class Kind { permute, flip, reshape, cast, scale, conj };

  Kind kind;
  Numbers numbers;       ///< Axes, which may be negative, or a shape.
  std::string arguments; ///< As they appear in request text.
  std::complex<double> factor;
};

///     Case("f32", {2, 3, 4}).flip({0}).permute({1, 2, 0}).cast("f16")
struct Case {
  Case(Type type, Numbers shape) : type(std::move(type)), shape(std::move(shape)) {}

  Case &strided(Numbers strides_bytes);
  /// Prints these axes of the input, which ascend, as `?`.
  Case &dynamic(Numbers axes);
  Case &permute(const Numbers &axes);
  Case &flip(const Numbers &axes);
  /// `arguments`, if given, is printed in place of the numbers.
  Case &reshape(const Numbers &new_shape, const std::string &arguments = {});
  Case &cast(const Type &to);
  Case &scale(std::complex<double> factor);
  Case &conj();
  Case &into(Numbers strides_bytes);
  /// What the call gives.
  Case &with(std::complex<double> call_alpha, std::complex<double> call_beta);

  std::string text() const;
  /// The value of each `?`.
  Numbers extents() const;
  Type output_type() const;
  Numbers output_shape() const;
  Numbers input_strides() const;
  Numbers output_strides() const;
  /// Whether any element can change, beyond moving.
  bool has_arithmetic() const;

  Type type;
  Numbers shape;
  Numbers dynamic_axes;
  std::optional<Numbers> src_strides_bytes;
  std::optional<Numbers> dst_strides_bytes;
  std::vector<Step> steps;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

/// The request text and the arguments of the call.
std::ostream &operator<<(std::ostream &stream, const Case &c);

int64_t count_elements(const Numbers &shape);
Numbers row_major_strides(const Numbers &shape, int64_t element_bytes);
/// The offset of each element of a strided tensor, in row-major order.
Numbers element_offsets(const Numbers &shape, const Numbers &strides);

/// Applies `c` one step and one element at a time. Both pointers are to the element at index 0.
void apply_reference(const Case &c, const std::byte *src, std::byte *dst);

} // namespace reaxis::test

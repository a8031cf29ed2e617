// Element types and their arithmetic for the reference, written without the product's code.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace reaxis::test {

struct Type {
  enum class Kind { opaque, boolean, signed_int, unsigned_int, real, complex };

  /// A short name such as `f32` or `bytes3`.
  Type(const std::string &name);
  Type(const char *name) : Type(std::string(name)) {}

  bool is_inexact() const { return kind == Kind::real || kind == Kind::complex; }
  bool operator==(const Type &) const = default;

  std::string name;
  Kind kind = Kind::opaque;
  int64_t bytes = 0;
  int fraction_bits = 0; ///< Of a float, or of each part of a complex number.
};

/// Bool, the integers and the floats.
const std::vector<Type> &real_types();

/// A `long double` holds every value of every type exactly.
using Value = std::complex<long double>;

Value decode(const Type &type, const std::byte *element);
/// Casts `value` to `type` and stores it.
void encode(const Type &type, Value value, std::byte *element);

/// `value`, of type `from`, after a cast to `to`.
Value cast(Value value, const Type &from, const Type &to);
/// The product and the sum in the compute type of `type`, not yet cast back.
Value multiply(Value value, std::complex<double> factor, const Type &type);
Value add(Value left, Value right, const Type &type);

/// Elements of `type` that casts get wrong: limits, infinities, NaNs, subnormals, and the halfway
/// points of every narrower float with their neighbours. For one or two bytes, every bit pattern.
std::vector<std::byte> awkward_elements(const Type &type);

} // namespace reaxis::test

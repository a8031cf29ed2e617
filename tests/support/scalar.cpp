#include "tests/support/scalar.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace reaxis::test {
namespace {

using Kind = Type::Kind;
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

/// A binary floating-point format.
struct Format {
  explicit Format(const Type &type)
      : bytes(type.kind == Kind::complex ? type.bytes / 2 : type.bytes),
        fraction_bits(type.fraction_bits), top_exponent((1 << (8 * bytes - 1 - fraction_bits)) - 1),
        bias(top_exponent / 2) {}

  uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  uint64_t hidden_bit() const { return uint64_t{1} << fraction_bits; }
  uint64_t infinity() const { return top_exponent * hidden_bit(); }

  Real decode(uint64_t bits) const {
    const uint64_t fraction = bits % hidden_bit();
    const auto exponent = static_cast<int>(bits % sign_bit() / hidden_bit());
    Real magnitude = fraction == 0 ? INFINITY : NAN;
    if (exponent != top_exponent)
      magnitude = std::ldexp(Real(exponent == 0 ? fraction : fraction + hidden_bit()),
                             std::max(exponent, 1) - bias - fraction_bits);
    return bits & sign_bit() ? -magnitude : magnitude;
  }

  uint64_t encode(Real value) const {
    if (std::isnan(value))
      return infinity() + hidden_bit() / 2;
    const uint64_t sign = std::signbit(value) ? sign_bit() : 0;
    if (std::abs(value) >= std::ldexp(Real(1), bias + 1))
      return sign + infinity();
    const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
    const Real units = std::ldexp(std::abs(value), fraction_bits - exponent);
    auto whole = static_cast<uint64_t>(units);
    if (units - whole > 0.5L || (units - whole == 0.5L && whole % 2 == 1))
      ++whole;
    return sign + (exponent + bias - 1) * hidden_bit() + whole;
  }

  int64_t bytes;
  int fraction_bits, top_exponent, bias;
};

uint64_t read_bits(const std::byte *from, int64_t bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  return bits;
}

void write_bits(uint64_t bits, std::byte *to, int64_t bytes) { std::memcpy(to, &bits, bytes); }

/// One more than the largest value of an integer type.
Real integer_limit(const Type &type) {
  return std::ldexp(Real(1), static_cast<int>(8 * type.bytes) - (type.kind == Kind::signed_int));
}

uint64_t twos_complement(Real whole) {
  return whole < 0 ? -static_cast<uint64_t>(-whole) : static_cast<uint64_t>(whole);
}

bool computes_in_float(const Type &type) { return type.is_inexact() && type.fraction_bits <= 23; }

template <typename T>
Value multiply_as(Value value, std::complex<double> factor) {
  const auto re = static_cast<T>(value.real()), im = static_cast<T>(value.imag());
  const auto a = static_cast<T>(factor.real()), b = static_cast<T>(factor.imag());
  return b == 0 ? Value(a * re, a * im) : Value(a * re - b * im, a * im + b * re);
}

template <typename T>
Value add_as(Value left, Value right) {
  return {static_cast<T>(left.real()) + static_cast<T>(right.real()),
          static_cast<T>(left.imag()) + static_cast<T>(right.imag())};
}

/// Points at which a cast to some type changes its mind.
std::vector<Real> boundaries() {
  std::vector<Real> points = {0, 0.5, 1.5, 2.5, 0.1L, INFINITY};
  for (int exponent = 0; exponent <= 64; ++exponent)
    for (const Real offset : {-1.0L, -0.5L, 0.0L, 1.0L})
      points.push_back(std::ldexp(Real(1), exponent) + offset);
  for (const char *name : {"f16", "bf16", "f32", "f64"}) {
    const Format format{Type(name)};
    std::vector<uint64_t> patterns = {2, format.hidden_bit(), format.infinity()};
    for (const int exponent : {0, 8, 11, 15, 24, 30, 31, 52, 53, 54, 62, 63})
      if (exponent <= format.bias)
        patterns.push_back((exponent + format.bias) * format.hidden_bit());
    for (const uint64_t middle : patterns)
      for (uint64_t bits = middle - 2; bits < std::min(middle + 2, format.infinity()); ++bits) {
        const Real value = format.decode(bits);
        const Real unit = bits + 1 < format.infinity() ? format.decode(bits + 1) - value
                                                       : value - format.decode(bits - 1);
        points.insert(points.end(), {value, value + unit / 2});
      }
  }
  return points;
}

} // namespace

Type::Type(const std::string &name) : name(name) {
  if (name == "bool") {
    kind = Kind::boolean;
    bytes = 1;
    return;
  }
  const size_t digits = name.find_first_of("0123456789");
  const std::string prefix = name.substr(0, digits);
  const int64_t number = std::stoll(name.substr(digits));
  bytes = prefix == "bytes" ? number : number / 8;
  if (prefix == "i" || prefix == "u") {
    kind = prefix == "i" ? Kind::signed_int : Kind::unsigned_int;
  } else if (prefix == "f" || prefix == "bf") {
    kind = Kind::real;
    fraction_bits = prefix == "bf" ? 7 : number == 16 ? 10 : number == 32 ? 23 : 52;
  } else if (prefix == "c") {
    kind = Kind::complex;
    fraction_bits = number == 64 ? 23 : 52;
  } else if (prefix != "bytes") {
    throw std::invalid_argument("the reference has no type " + name);
  }
}

const std::vector<Type> &real_types() {
  static const std::vector<Type> types = {"bool", "i8",  "u8",  "i16",  "u16", "i32", "u32",
                                          "i64",  "u64", "f16", "bf16", "f32", "f64"};
  return types;
}

Value decode(const Type &type, const std::byte *element) {
  if (type.is_inexact()) {
    const Format format(type);
    return {format.decode(read_bits(element, format.bytes)),
            type.kind == Kind::complex
                ? format.decode(read_bits(element + format.bytes, format.bytes))
                : 0};
  }
  const Real whole = read_bits(element, type.bytes);
  if (type.kind == Kind::boolean)
    return whole != 0 ? 1 : 0;
  return whole < integer_limit(type) ? whole : whole - 2 * integer_limit(type);
}

void encode(const Type &type, Value value, std::byte *element) {
  const Real real = value.real();
  if (type.is_inexact()) {
    const Format format(type);
    write_bits(format.encode(real), element, format.bytes);
    if (type.kind == Kind::complex)
      write_bits(format.encode(value.imag()), element + format.bytes, format.bytes);
  } else if (type.kind == Kind::boolean) {
    write_bits(real != 0, element, 1);
  } else {
    const Real lowest = type.kind == Kind::signed_int ? -integer_limit(type) : 0;
    const Real whole =
        std::isnan(real) ? 0 : std::clamp(std::trunc(real), lowest, integer_limit(type) - 1);
    write_bits(twos_complement(whole), element, type.bytes);
  }
}

Value cast(Value value, const Type &from, const Type &to) {
  std::byte element[16];
  if (from.is_inexact() || to.is_inexact() || to.kind == Kind::boolean)
    encode(to, value, element);
  else
    write_bits(twos_complement(value.real()), element, to.bytes);
  return decode(to, element);
}

Value multiply(Value value, std::complex<double> factor, const Type &type) {
  return computes_in_float(type) ? multiply_as<float>(value, factor)
                                 : multiply_as<double>(value, factor);
}

Value add(Value left, Value right, const Type &type) {
  return computes_in_float(type) ? add_as<float>(left, right) : add_as<double>(left, right);
}

std::vector<std::byte> awkward_elements(const Type &type) {
  const Type part = type.kind != Kind::complex ? type : type.bytes == 8 ? "f32" : "f64";
  std::vector<std::byte> elements;
  const auto append = [&](uint64_t bits) {
    elements.resize(elements.size() + part.bytes);
    write_bits(bits, &elements[elements.size() - part.bytes], part.bytes);
  };
  if (part.bytes <= 2) {
    for (uint64_t bits = 0; bits >> 8 * part.bytes == 0; ++bits)
      append(bits);
    return elements;
  }
  static const std::vector<Real> points = boundaries();
  for (const Real point : points)
    for (const int64_t neighbour : {-1, 0, 1})
      for (const Real sign : {1, -1}) {
        std::byte element[8];
        encode(part, sign * point, element);
        append(read_bits(element, part.bytes) + neighbour);
      }
  return elements;
}

} // namespace reaxis::test

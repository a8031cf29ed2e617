#include "runtime/core/support/size.h"

#include "runtime/core/support/error.h"

#include <cmath>

namespace reaxis::core {

Size operator*(Size left, Size right) {
  if (const uint64_t shared = left.symbols & right.symbols)
    fail(Fault::input, "the symbol ?", std::countr_zero(shared), " occurs twice");
  int64_t factor = 0;
  if (__builtin_mul_overflow(left.factor, right.factor, &factor) || factor == INT64_MIN)
    fail(Fault::input, "the product of ", to_string(left), " and ", to_string(right),
         overflow_text);
  return {factor, left.symbols | right.symbols};
}

Size operator-(Size size) { return size * -1; }

std::optional<Size> divide_exactly(Size dividend, Size divisor) {
  if (divisor.factor == 0 || dividend.factor == INT64_MIN)
    return std::nullopt;
  if (dividend.factor == 0)
    return Size(0);
  if (dividend.factor % divisor.factor != 0 || (divisor.symbols & ~dividend.symbols) != 0)
    return std::nullopt;
  return Size(dividend.factor / divisor.factor, dividend.symbols & ~divisor.symbols);
}

int64_t evaluate(Size size, std::span<const int64_t> extents) {
  if (static_cast<size_t>(symbol_count(size.symbols)) > extents.size())
    fail(Fault::input, "no extent is given for ?", symbol_count(size.symbols) - 1);
  int64_t value = size.factor;
  for (uint64_t rest = size.symbols; rest != 0; rest &= rest - 1)
    if (__builtin_mul_overflow(value, extents[std::countr_zero(rest)], &value))
      fail(Fault::input, to_string(size), " overflows 64 bits for the extents given");
  return value;
}

double estimate(Size size) {
  constexpr int log2_typical_extent = 8;
  return std::ldexp(std::abs(static_cast<double>(size.factor)),
                    log2_typical_extent * std::popcount(size.symbols));
}

std::string to_string(Size size) {
  std::string text = std::to_string(size.factor);
  for (uint64_t rest = size.symbols; rest != 0; rest &= rest - 1) {
    if (rest == size.symbols && (size.factor == 1 || size.factor == -1))
      text.pop_back();
    else
      text += '*';
    text.append("?").append(std::to_string(std::countr_zero(rest)));
  }
  return text;
}

} // namespace reaxis::core

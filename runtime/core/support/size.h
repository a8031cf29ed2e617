#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace reaxis::core {

/// How the message ends when arithmetic on sizes fails.
inline constexpr std::string_view overflow_text = " overflows 64 bits";

inline constexpr int max_symbols = 64;

/// An extent or a stride: a constant times some of the extents that are given at the call.
///
/// Those extents are the symbols `?0` to `?63`. Every size in a layout is a product of distinct
/// axes, so no symbol occurs twice in one and a bit mask holds them. Text: `12`, `?0`, `-64*?0*?2`.
struct Size {
  int64_t factor = 0;
  uint64_t symbols = 0; ///< Bit `i` stands for `?i`. Zero whenever `factor` is.

  constexpr Size() = default;
  constexpr Size(int64_t constant) : factor(constant) {}
  constexpr Size(int64_t factor, uint64_t symbols)
      : factor(factor), symbols(factor == 0 ? 0 : symbols) {}

  static constexpr Size symbol(int index) { return {1, uint64_t{1} << index}; }
  constexpr bool is_constant() const { return symbols == 0; }
  friend constexpr auto operator<=>(const Size &, const Size &) = default;
};

/// Throws if the factor overflows, or if both hold the same symbol.
Size operator*(Size left, Size right);
Size operator-(Size size);

/// `dividend / divisor` if that is whole for every value of the symbols.
std::optional<Size> divide_exactly(Size dividend, Size divisor);

/// The quotient, rounded up, of a dividend that is not negative and a positive divisor.
constexpr int64_t ceil_div(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

/// One more than the highest symbol in the mask `symbols`.
constexpr int symbol_count(uint64_t symbols) { return static_cast<int>(std::bit_width(symbols)); }

/// The value of `size` when `?i` is `extents[i]`. Throws on overflow.
int64_t evaluate(Size size, std::span<const int64_t> extents);

/// The magnitude of `size` with a typical value for each symbol, for ordering and cost models.
double estimate(Size size);

std::string to_string(Size size);

} // namespace reaxis::core

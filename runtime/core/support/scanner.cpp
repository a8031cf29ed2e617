#include "runtime/core/support/scanner.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace reaxis::core {
namespace {

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

/// Bytes beyond ASCII count, so that an einops axis may be named in any script.
bool is_letter(char c) {
  return is_upper(c) || (c >= 'a' && c <= 'z') || c == '_' || static_cast<unsigned char>(c) > 127;
}

} // namespace

std::string_view Scanner::rest() {
  while (position_ < text_.size() && is_space(text_[position_]))
    ++position_;
  return std::string_view(text_).substr(position_);
}

char Scanner::peek() { return at_end() ? '\0' : text_[position_]; }

bool Scanner::at_end() { return rest().empty(); }

void Scanner::expect_end() {
  if (!at_end())
    expected("the end");
}

bool Scanner::accept(char punctuation) { return accept(std::string_view(&punctuation, 1)); }

bool Scanner::accept(std::string_view punctuation) {
  if (!rest().starts_with(punctuation))
    return false;
  position_ += punctuation.size();
  return true;
}

void Scanner::expect(char punctuation) {
  if (!accept(punctuation))
    expected(quote(std::string_view(&punctuation, 1)));
}

std::string_view Scanner::next_name(std::string_view also) {
  const std::string_view text = rest();
  const auto end = std::find_if_not(text.begin(), text.end(), [&](char c) {
    return is_letter(c) || is_digit(c) || also.find(c) != std::string_view::npos;
  });
  return {text.begin(), end};
}

std::string_view Scanner::name(std::string_view what, std::string_view also) {
  if (!is_letter(peek()))
    expected(what);
  const std::string_view found = next_name(also);
  position_ += found.size();
  return found;
}

std::string Scanner::word(std::string_view what, std::string_view also) {
  return lower_case(name(what, also));
}

bool Scanner::accept_word(std::string_view keyword) {
  if (lower_case(next_name({})) != keyword)
    return false;
  position_ += keyword.size();
  return true;
}

template <typename Number>
Number Scanner::number(std::string_view what) {
  std::string_view text = rest();
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  Number value{};
  const char *begin = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value);
  if (error == std::errc::result_out_of_range)
    expected(concat(what, " that does not overflow 64 bits"));
  if (error != std::errc())
    expected(what);
  position_ = end - text_.data();
  return value;
}

int64_t Scanner::integer() { return number<int64_t>("an integer"); }

double Scanner::real() { return number<double>("a number"); }

long double Scanner::exact_number() {
  const std::string_view text = rest();
  const size_t start = position_;
  const double value = real();
  const std::string_view digits =
      text.substr(0, position_ - start).substr(is_digit(text[0]) ? 0 : 1);
  uint64_t magnitude = 0;
  const char *begin = std::to_address(digits.begin());
  const auto [end, error] = std::from_chars(begin, begin + digits.size(), magnitude);
  const bool is_whole = error == std::errc() && end == begin + digits.size() && text[0] != '.';
  return is_whole ? std::copysign(static_cast<long double>(magnitude), value) : value;
}

int64_t Scanner::bytes() {
  const int64_t count = number<int64_t>("a whole number of bytes");
  if (accept_word("b"))
    return count;
  int64_t unit = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    unit *= 1024;
    if (accept_word(prefix) || accept_word(prefix + "b") || accept_word(prefix + "ib"))
      return (Size(count) * unit).factor;
  }
  return count;
}

bool Scanner::accept_wildcard() {
  const std::string_view text = rest();
  return !(text.size() > 1 && is_digit(text[1])) && accept('?');
}

Size Scanner::size(std::optional<Size> wildcard) {
  Size product = 1;
  if (rest().starts_with("-?") && accept('-'))
    product = -1;
  do {
    if (wildcard && accept_wildcard()) {
      product = product * *wildcard;
    } else if (accept('?')) {
      const int64_t index = integer();
      if (index < 0 || index >= max_symbols)
        fail(Fault::input, subject_, ": there is no symbol ?", index, " (valid: ?0 to ?",
             max_symbols - 1, ")");
      product = product * Size::symbol(static_cast<int>(index));
    } else {
      product = product * integer();
    }
  } while (accept('*'));
  return product;
}

std::string_view Scanner::quoted() {
  const char mark = peek();
  const std::string_view text = rest();
  const size_t end = mark == '"' || mark == '\'' ? text.find(mark, 1) : std::string_view::npos;
  if (end == std::string_view::npos)
    expected("text between a pair of quotes");
  position_ += end + 1;
  return text.substr(1, end - 1);
}

void Scanner::expected(std::string_view what) {
  const bool ended = at_end();
  const std::string_view before = typed_.substr(0, typed_offset(typed_, position_));
  const auto line = std::ranges::count(before, '\n') + 1;
  const size_t column = character_count(before.substr(before.rfind('\n') + 1)) + 1;
  fail(Fault::input, subject_, subject_.empty() ? "" : ": ", "expected ", what, " at ",
       line > 1 ? concat("line ", line, ", ") : "", "column ", column, ", found ",
       ended ? "the end" : quote(typed_.substr(before.size())), advice_.empty() ? "" : "; ",
       advice_);
}

} // namespace reaxis::core

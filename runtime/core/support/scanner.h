// The tokenizer that the parsers of Request, Problem, Target and Schedule text share.

#pragma once

#include "runtime/core/support/characters.h"
#include "runtime/core/support/size.h"

#include <string>
#include <string_view>

namespace reaxis::core {

/// Reads tokens on demand, skipping the white space before each, whatever the locale. Typographic
/// punctuation counts as the ASCII that it stands for. Views of the text last as long as this.
///
/// An `accept` function consumes its token only if it is next. The others throw a Fault::input
/// that says what was expected, where, and what is there instead.
class Scanner {
public:
  /// `subject`, such as "request", starts each error message. Both strings must outlive this.
  Scanner(std::string_view text, std::string_view subject)
      : typed_(text), text_(with_plain_punctuation(text)), subject_(subject) {}

  /// Later errors end with `advice`, which shows the right spelling and must outlive this.
  void advise(std::string_view advice) { advice_ = advice; }

  /// The next character that is not white space, or 0 at the end.
  char peek();
  bool at_end();
  void expect_end();

  bool accept(char punctuation);
  bool accept(std::string_view punctuation);
  void expect(char punctuation);
  /// Accepts one of the marks that people put between the items of a sequence.
  bool accept_separator() { return accept(',') || accept(';') || accept('|') || accept('.'); }

  /// Letters, digits, underscores and any of `also`, not starting with a digit, as written.
  std::string_view name(std::string_view what = "a name", std::string_view also = {});
  /// A name in lower case.
  std::string word(std::string_view what = "a name", std::string_view also = {});
  /// Matches a whole name, in any case, against the lower-case `keyword`.
  bool accept_word(std::string_view keyword);

  int64_t integer();
  double real();
  /// An integer of 64 bits, signed or not, exactly; or else as `real`.
  long double exact_number();
  /// A count of bytes, such as `4096`, `64M`, `64 MB` or `1GiB`. Each unit is 1024 of the last.
  int64_t bytes();
  /// A product of integers and symbols. A bare `?` is `wildcard`, or an error without one.
  Size size(std::optional<Size> wildcard = {});
  /// Accepts a `?` that has no number.
  bool accept_wildcard();
  /// The text between single or double quotes. There are no escapes.
  std::string_view quoted();

  /// Calls `read_item` for each item of a comma-separated list, which may be empty.
  template <typename ReadItem>
  void list(char open, char close, ReadItem read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(',') && peek() != close)
        expected(std::string("',' or '") + close + "'");
    }
  }

  [[noreturn]] void expected(std::string_view what);

private:
  std::string_view rest();
  std::string_view next_name(std::string_view also);
  template <typename Number>
  Number number(std::string_view what);

  std::string_view typed_;
  std::string text_;
  std::string_view subject_;
  std::string_view advice_;
  size_t position_ = 0;
};

/// The items of `range`, each as `print` gives it, with `separator` between them.
template <typename Range, typename Print>
std::string join(const Range &range, std::string_view separator, Print print) {
  std::string text;
  std::string_view before;
  for (const auto &item : range) {
    text.append(before).append(print(item));
    before = separator;
  }
  return text;
}

/// Integers or Sizes with commas between them.
template <typename Range>
std::string join(const Range &range) {
  return join(range, ",", [](Size size) { return to_string(size); });
}

} // namespace reaxis::core

#include "tools/reaxis/files/python_literal.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <charconv>

namespace reaxis::cli {
namespace {

using Kind = PythonLiteral::Kind;

/// Enough for any real structured type, and shallow enough for the stack.
constexpr int max_depth = 64;

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

/// Whether all of `text` is a number in this base that fits `number`.
bool read_whole(std::string_view text, int base, int64_t &number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end();
}

class Parser {
public:
  explicit Parser(std::string_view source) : rest_(source) {}

  PythonLiteral whole() {
    PythonLiteral literal = value(0);
    skip_space();
    if (!rest_.empty())
      expected("the end");
    return literal;
  }

private:
  PythonLiteral value(int depth) {
    if (depth > max_depth)
      core::fail(core::Fault::input, "the header nests more than ", max_depth, " deep");
    skip_space();
    const std::string_view start = rest_;
    PythonLiteral literal = accept('(')   ? collection(Kind::tuple, ')', depth)
                            : accept('[') ? collection(Kind::list, ']', depth)
                            : accept('{') ? collection(Kind::dict, '}', depth)
                                          : atom();
    literal.source = start.substr(0, start.size() - rest_.size());
    return literal;
  }

  PythonLiteral collection(Kind kind, char close, int depth) {
    PythonLiteral literal{.kind = kind};
    while (!accept(close)) {
      literal.items.push_back(value(depth + 1));
      if (kind == Kind::dict) {
        if (!accept(':'))
          expected("':'");
        literal.items.push_back(value(depth + 1));
      }
      if (accept(','))
        continue;
      if (!accept(close))
        expected(core::concat("',' or '", close, "'"));
      // It is the comma that makes a tuple of one.
      if (kind == Kind::tuple && literal.items.size() == 1)
        return std::move(literal.items.front());
      break;
    }
    return literal;
  }

  PythonLiteral atom() {
    if (at_string())
      return strings();
    for (const std::string_view name : {"True", "False", "None"})
      if (rest_.starts_with(name))
        return {.kind = Kind::name, .text = std::string(take(name.size()))};
    return number();
  }

  PythonLiteral number() {
    const bool is_negative = !accept('+') && accept('-');
    skip_space();
    if (rest_.substr(0, 1).find_first_of(digits) == npos)
      expected("a string, a number, True or False");
    std::string text =
        core::lower_case(take(rest_.find_first_not_of("0123456789abcdefABCDEFjJoOxX_.")));
    std::erase(text, '_');
    if (text.ends_with('e') && (rest_.starts_with('+') || rest_.starts_with('-')))
      text += take(rest_.find_first_not_of(digits, 1));
    // Python 2 wrote 3L.
    skip_space_before([&] { return accept('L'); });

    const int base = text.starts_with("0x")   ? 16
                     : text.starts_with("0o") ? 8
                     : text.starts_with("0b") ? 2
                                              : 10;
    int64_t magnitude = 0;
    if (!read_whole(text.substr(base == 10 ? 0 : 2), base, magnitude) || magnitude < 0)
      return {.kind = Kind::number};
    return {.kind = Kind::integer, .integer = is_negative ? -magnitude : magnitude};
  }

  /// Whether a quote comes next, or a prefix such as the `u` of Python 2 and then a quote.
  bool at_string() const {
    const size_t prefix = rest_.find_first_not_of("bBrRuU");
    return prefix <= 2 && (rest_[prefix] == '\'' || rest_[prefix] == '"');
  }

  /// Strings side by side are one.
  PythonLiteral strings() {
    PythonLiteral literal{.kind = Kind::string};
    while (skip_space_before([&] { return at_string(); })) {
      const bool is_raw = take(rest_.find_first_of("'\"")).find_first_of("rR") != npos;
      const bool is_long = rest_.starts_with("'''") || rest_.starts_with(R"(""")");
      const std::string_view quote = take(is_long ? 3 : 1);
      while (!rest_.starts_with(quote)) {
        if (rest_.empty())
          expected("a string that ends");
        literal.text += !rest_.starts_with('\\') ? take(1) : is_raw ? take(2) : escape();
      }
      take(quote.size());
    }
    return literal;
  }

  /// Resolves the escapes that give a code in ASCII. Others only matter in the names of fields.
  std::string escape() {
    const std::string_view start = take(2);
    if (start == "\\\n")
      return "";
    const size_t octal = std::min(rest_.substr(0, 2).find_first_not_of("01234567"), size_t{2});
    const size_t hex = start == "\\x" ? 2 : start == "\\u" ? 4 : start == "\\U" ? 8 : 0;
    const std::string tail(take(hex > 0 ? hex : start.find_first_of(digits) == 1 ? octal : 0));
    int64_t code = 0;
    const bool has_code = hex > 0 ? read_whole(tail, 16, code)
                                  : read_whole(core::concat(start.substr(1), tail), 8, code);
    return has_code && code >= 0 && code < 128 ? std::string(1, char(code))
                                               : core::concat(start, tail);
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Comments and the backslash that continues a line count as space.
  void skip_space() {
    for (;;) {
      take(rest_.find_first_not_of(" \t\f\r\n"));
      if (rest_.starts_with('#'))
        take(rest_.find_first_of("\r\n"));
      else if (rest_.starts_with("\\\n") || rest_.starts_with("\\\r"))
        take(2);
      else
        return;
    }
  }

  /// Skips space only if `is_next` then holds, so that a literal's source ends where it does.
  template <typename Predicate>
  bool skip_space_before(Predicate is_next) {
    const std::string_view before = rest_;
    skip_space();
    if (is_next())
      return true;
    rest_ = before;
    return false;
  }

  bool accept(char punctuation) {
    skip_space();
    return rest_.starts_with(punctuation) && !take(1).empty();
  }

  [[noreturn]] void expected(std::string_view what) const {
    core::fail(core::Fault::input, "the header is malformed: expected ", what, " at ",
               core::quote(rest_));
  }

  std::string_view rest_;
};

} // namespace

PythonLiteral parse_python_literal(std::string_view source) { return Parser(source).whole(); }

} // namespace reaxis::cli

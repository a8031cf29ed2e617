#include "tools/reaxis/python_literal.h"

#include "runtime/core/error.h"
#include "runtime/core/scanner.h"

#include <algorithm>
#include <charconv>

namespace reaxis::cli {
namespace {

using Kind = PythonLiteral::Kind;

/// Enough for any real structured type, and shallow enough for the stack.
constexpr int max_depth = 64;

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
      if (!accept(',') && !rest_.starts_with(close))
        expected(core::concat("',' or '", close, "'"));
    }
    return literal;
  }

  PythonLiteral atom() {
    // Python 2 wrote u'name' and 3L.
    if (rest_.starts_with("u'") || rest_.starts_with("u\""))
      rest_.remove_prefix(1);
    if (rest_.starts_with('\'') || rest_.starts_with('"'))
      return string();
    for (const std::string_view name : {"True", "False", "None"})
      if (rest_.starts_with(name))
        return {.kind = Kind::name, .text = take(name.size())};

    PythonLiteral literal{.kind = Kind::integer};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), literal.integer);
    if (error != std::errc() || literal.integer < 0)
      expected("a string, True, False or a count that fits 63 bits");
    take(end - rest_.begin());
    if (rest_.starts_with('L'))
      take(1);
    return literal;
  }

  PythonLiteral string() {
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_.front())
      end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size())
      expected("a string that ends");
    return {.kind = Kind::string, .text = take(end + 1).substr(1, end - 1)};
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_space() { take(rest_.find_first_not_of(" \t\r\n")); }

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

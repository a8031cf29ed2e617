#include "runtime/core/request/request.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <charconv>
#include <functional>

namespace reaxis::core {
namespace {

/// What a bare `?` stands for in a type whose earlier axes hold the symbols `used`.
Size next_symbol(uint64_t used) {
  return Size::symbol(std::min(std::countr_one(used), max_symbols - 1));
}

std::vector<int64_t> parse_integers(Scanner &scanner, char open, char close) {
  std::vector<int64_t> integers;
  scanner.list(open, close, [&] { integers.push_back(scanner.integer()); });
  return integers;
}

/// Reads the arguments of a step, which may stand in one more pair of brackets, as in Python.
template <typename ReadItem>
void parse_arguments(Scanner &scanner, ReadItem read_item) {
  Scanner ahead = scanner;
  const char open = ahead.accept('(') ? ahead.peek() : '\0';
  if (open != '[' && open != '(')
    return scanner.list('(', ')', read_item);
  scanner.expect('(');
  scanner.list(open, open == '[' ? ']' : ')', read_item);
  scanner.expect(')');
}

std::vector<int64_t> parse_axes(Scanner &scanner) {
  std::vector<int64_t> axes;
  parse_arguments(scanner, [&] { axes.push_back(scanner.integer()); });
  return axes;
}

/// Adds an item of a list of extents to `shape`. The only item may be a whole shape, `3x224x224`.
template <typename ReadExtent>
void parse_extents(Scanner &scanner, Shape &shape, ReadExtent read_extent) {
  shape.push_back(read_extent());
  // Among commas `2x3` might be a product, and `0x10` might be sixteen.
  if (shape.size() > 1 || shape.front() == 0)
    return;
  while (scanner.accept('x') || scanner.accept('X') || scanner.accept("×"))
    shape.push_back(read_extent());
  if (shape.size() > 1 && scanner.peek() == ',')
    scanner.expected("'x' between all extents, or commas between all,");
}

TensorType parse_type(Scanner &scanner) {
  scanner.advise("commas separate extents, and ? is one given at the call, as in f32[3,?,224]");
  TensorType type{parse_element_type(scanner.word("a type such as f32[2,3]"))};
  uint64_t used = 0;
  scanner.list('[', ']', [&] {
    parse_extents(scanner, type.shape, [&] {
      const Size extent = scanner.size(next_symbol(used));
      used |= extent.symbols;
      return extent;
    });
  });
  scanner.advise("write the strides in bytes, as in f32[3,4]{16,4}");
  if (scanner.peek() == '{')
    type.strides_bytes = parse_integers(scanner, '{', '}');
  return type;
}

void parse_permute(Scanner &scanner, Request &request) { request.permute(parse_axes(scanner)); }

/// It takes no list in brackets, since NumPy would read that as a permutation.
void parse_transpose(Scanner &scanner, Request &request) {
  const std::vector<int64_t> axes = parse_integers(scanner, '(', ')');
  if (axes.empty())
    request.transpose();
  else if (axes.size() == 2)
    request.transpose(axes[0], axes[1]);
  else
    fail(Fault::input, "transpose: takes two axes to swap, or none to reverse all, not ",
         axes.size(), "; for any other order use permute");
}

void parse_flip(Scanner &scanner, Request &request) { request.flip(parse_axes(scanner)); }

void parse_reshape(Scanner &scanner, Request &request) {
  Shape shape;
  parse_arguments(scanner, [&] {
    parse_extents(scanner, shape,
                  [&] { return scanner.accept_wildcard() ? Size(-1) : scanner.size(); });
  });
  request.append(Reshape{shape});
}

void parse_rearrange(Scanner &scanner, Request &request) {
  scanner.expect('(');
  const std::string_view pattern = scanner.quoted();
  std::vector<std::pair<std::string, int64_t>> sizes;
  while (scanner.accept(',') && scanner.peek() != ')') {
    const std::string_view name = scanner.name("an axis name");
    scanner.expect('=');
    sizes.emplace_back(name, scanner.integer());
  }
  scanner.expect(')');
  request.rearrange(pattern, sizes);
}

void parse_cast(Scanner &scanner, Request &request) {
  scanner.expect('(');
  request.append(Cast{parse_element_type(scanner.word("an element type"))});
  scanner.expect(')');
}

/// `2`, `1/255`, `3j`, `2+3j` or `2,3`.
std::complex<double> parse_factor(Scanner &scanner, ElementType element) {
  const double first = scanner.real();
  if (scanner.accept('/'))
    return first / scanner.real();
  if (scanner.accept_word("j"))
    return {0, first};
  if (scanner.accept(',')) {
    const double imaginary = scanner.real();
    if (scanner.peek() == ',' || (imaginary != 0 && !element.is_complex()))
      fail(Fault::type, "scale: takes one factor for the whole tensor, not one for each channel; ",
           element.is_complex() ? "" : "for " + to_string(element) + " it is real, and ",
           "its decimal mark is a point, as in scale(0.5)");
    return {first, imaginary};
  }
  const double sign = scanner.accept('+') ? 1 : scanner.accept('-') ? -1 : 0;
  if (sign == 0)
    return first;
  const double imaginary = sign * scanner.real();
  if (!scanner.accept_word("j"))
    scanner.expected("'j'");
  return {first, imaginary};
}

void parse_scale(Scanner &scanner, Request &request) {
  scanner.expect('(');
  const std::complex<double> factor = parse_factor(scanner, request.output().element);
  scanner.expect(')');
  request.append(Scale{factor});
}

void parse_conj(Scanner &scanner, Request &request) {
  scanner.expect('(');
  scanner.expect(')');
  request.append(Conjugate{});
}

void parse_into(Scanner &scanner, Request &request) {
  request.into(parse_integers(scanner, '{', '}'));
}

struct StepSyntax {
  std::string_view name;
  void (*parse)(Scanner &, Request &);
  std::string_view advice;
};

constexpr StepSyntax step_syntaxes[] = {
    {"permute", parse_permute, "write it as in permute(2,0,1)"},
    {"transpose", parse_transpose,
     "write transpose() or transpose(-1,-2), or for any order of axes permute(2,0,1)"},
    {"flip", parse_flip, "write it as in flip(0,2)"},
    {"reshape", parse_reshape, "write it as in reshape(6,-1)"},
    {"rearrange", parse_rearrange, R"(write it as in rearrange("b (h d) -> h b d", h=4))"},
    {"cast", parse_cast, "write it as in cast(f32)"},
    {"scale", parse_scale,
     "it takes one factor for the whole tensor, as in scale(0.5), scale(1/255) or scale(1+2j)"},
    {"conj", parse_conj, "write it as conj()"},
    {"into", parse_into, "write the strides in bytes, as in into{64,4}"},
};

const StepSyntax *accept_step(Scanner &scanner) {
  for (const StepSyntax &syntax : step_syntaxes)
    if (scanner.accept_word(syntax.name))
      return &syntax;
  return nullptr;
}

/// Takes a copy of the scanner, to look ahead.
bool starts_with_type(Scanner scanner) {
  if (scanner.at_end() || accept_step(scanner))
    return false;
  scanner.name("a type such as f32[2,3], or a step");
  return scanner.peek() != '(';
}

/// The shortest text that reads back as `value`.
std::string real_text(double value) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, buffer + sizeof buffer, value).ptr};
}

std::string complex_text(std::complex<double> value) {
  if (value.imag() == 0)
    return real_text(value.real());
  return real_text(value.real()) + (value.imag() < 0 ? "" : "+") + real_text(value.imag()) + "j";
}

} // namespace

Request parse_request(std::string_view text, const std::optional<TensorType> &default_input) {
  if (text.size() > max_request_bytes)
    fail(Fault::input, "request: the text has ", text.size(), " bytes, above the limit of ",
         max_request_bytes);
  Scanner scanner(text, "request");
  const bool typed = starts_with_type(scanner);
  if (!typed && !default_input)
    scanner.expected("a type such as f32[2,3]");
  Request request(typed ? parse_type(scanner) : *default_input);
  while (scanner.accept_separator(), !scanner.at_end()) {
    scanner.advise({});
    const StepSyntax *syntax = accept_step(scanner);
    if (!syntax)
      scanner.expected("a step (" + join(step_syntaxes, ", ", std::mem_fn(&StepSyntax::name)) +
                       ")");
    scanner.advise(syntax->advice);
    syntax->parse(scanner, request);
  }
  return request;
}

std::string to_string(const Step &step) {
  return match(
      step, [](const Permute &permute) { return "permute(" + join(permute.axes) + ")"; },
      [](const Flip &flip) { return "flip(" + join(flip.axes) + ")"; },
      [](const Reshape &reshape) { return "reshape(" + join(reshape.shape) + ")"; },
      [](const Cast &cast) { return "cast(" + to_string(cast.to) + ")"; },
      [](const Scale &scale) { return "scale(" + complex_text(scale.factor) + ")"; },
      [](const Conjugate &) { return std::string("conj()"); });
}

std::string to_string(const TensorType &type) {
  // Symbols go without their numbers only if all of them can.
  uint64_t used = 0;
  bool bare = true;
  for (const Size extent : type.shape) {
    bare = bare && (extent.is_constant() || extent == next_symbol(used));
    used |= extent.symbols;
  }
  const auto extent_text = [&](Size extent) {
    return bare && !extent.is_constant() ? "?" : to_string(extent);
  };
  return to_string(type.element) + "[" + join(type.shape, ",", extent_text) + "]" +
         (type.strides_bytes ? "{" + join(*type.strides_bytes) + "}" : "");
}

std::string to_string(const Request &request) {
  std::string text = to_string(request.input());
  for (const Step &step : request.steps())
    text.append(" ").append(to_string(step));
  if (const auto &strides = request.output().strides_bytes)
    text += " into{" + join(*strides) + "}";
  return text;
}

} // namespace reaxis::core

// Reads request text: the type, the table of steps, and the syntax of their arguments.

#include "runtime/core/request/syntax.h"

namespace reaxis::core {
namespace {

/// Reads the arguments of a step, which may stand in one more pair of brackets, as in Python.
template <typename ReadItem>
void parse_arguments(Scanner &scanner, ReadItem read_item) {
  Scanner ahead = scanner;
  const char open = ahead.accept('(') ? ahead.peek() : '\0';
  if (open != '[' && open != '(')
    return scanner.list('(', ')', std::cref(read_item));
  scanner.expect('(');
  scanner.list(open, open == '[' ? ']' : ')', std::cref(read_item));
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

Strides parse_strides(Scanner &scanner) {
  Strides strides;
  scanner.list('{', '}', [&] {
    const bool is_open = scanner.accept_wildcard();
    strides.push_back(is_open ? call_stride : scanner.integer());
    if (!is_open && strides.back() == call_stride)
      fail(Fault::input, "the stride ", call_stride, " overflows 64 bits");
  });
  return strides;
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
    type.strides_bytes = parse_strides(scanner);
  return type;
}

void parse_permute(Scanner &scanner, Request &request) { request.permute(parse_axes(scanner)); }

/// It takes no list in brackets, since NumPy would read that as a permutation.
void parse_transpose(Scanner &scanner, Request &request) {
  std::vector<int64_t> axes;
  scanner.list('(', ')', [&] { axes.push_back(scanner.integer()); });
  if (axes.empty())
    request.transpose();
  else if (axes.size() == 2)
    request.transpose(axes[0], axes[1]);
  else
    fail(Fault::input, "transpose: takes two axes to swap, or none to reverse all, not ",
         axes.size(), "; for any other order use permute");
}

void parse_flip(Scanner &scanner, Request &request) { request.flip(parse_axes(scanner)); }

void parse_new_extents(Scanner &scanner, Shape &shape) {
  parse_extents(scanner, shape,
                [&] { return scanner.accept_wildcard() ? Size(-1) : scanner.size(); });
}

template <typename Kind>
void parse_with_shape(Scanner &scanner, Request &request) {
  Shape shape;
  parse_arguments(scanner, [&] { parse_new_extents(scanner, shape); });
  request.append(Kind{shape});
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

template <typename Kind>
void parse_with_type(Scanner &scanner, Request &request) {
  scanner.expect('(');
  request.append(Kind{parse_element_type(scanner.word("an element type"))});
  scanner.expect(')');
}

template <typename Kind>
void parse_bare(Scanner &scanner, Request &request) {
  scanner.expect('(');
  scanner.expect(')');
  request.append(Kind{});
}

/// Stands for all that comes before it. Strides after it are those of the new source.
template <Reversal reversal>
void parse_reversal(Scanner &scanner, Request &request) {
  scanner.expect('(');
  scanner.expect(')');
  request = request.reversed(reversal, scanner.peek() == '{' ? std::optional(parse_strides(scanner))
                                                             : std::nullopt);
}

void parse_into(Scanner &scanner, Request &request) { request.into(parse_strides(scanner)); }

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
    {"reshape", parse_with_shape<Reshape>, "write it as in reshape(6,-1)"},
    {"rearrange", parse_rearrange, R"(write it as in rearrange("b (h d) -> h b d", h=4))"},
    {"slice", parse_slice, "write it as in slice(:, 10:234, ::-2) or slice(..., 0)"},
    {"pad", parse_pad,
     "write it as in pad((0,0),(1,2), value=114), pad((1,2), mode=edge) or pad(to=(640,640,3), "
     "align=center)"},
    {"pad_to", parse_pad_to, "write it as in pad_to(16, axis=1)"},
    {"roll", parse_roll, "write it as in roll(-3, axis=1) or roll((-3,-3), axis=(1,2))"},
    {"broadcast", parse_with_shape<Broadcast>, "write it as in broadcast(8,4,128)"},
    {"repeat", parse_repeat, "write it as in repeat(4, axis=1)"},
    {"bitcast", parse_with_type<Bitcast>, "write it as in bitcast(u32)"},
    {"cast", parse_with_type<Cast>, "write it as in cast(f32)"},
    {"scale", parse_scale,
     "it takes one factor for the whole tensor, as in scale(0.5), scale(1/255) or scale(1+2j), or "
     "a list, as in scale([2,3,4], axis=0)"},
    {"divide", parse_divide, "write it as in divide(255) or divide([2,3,4], axis=0)"},
    {"offset", parse_offset, "write it as in offset(-0.5) or offset([1,2,3], axis=0)"},
    {"normalize", parse_normalize,
     "write it as in normalize(mean=[0.5,0.4], std=[0.2,0.3], axis=0)"},
    {"round", parse_bare<Round>, "write it as round()"},
    {"clip", parse_clip, "write it as in clip(-127,127)"},
    {"conj", parse_bare<Conjugate>, "write it as conj()"},
    {"sum", parse_sum, "write it as in sum(axis=1)"},
    {"unslice", parse_unslice, "write it as in unslice((8,256), :, 16:240)"},
    {"unpad", parse_unpad, "write it as in unpad((0,0),(1,2), mode=reflect)"},
    {"inverse", parse_reversal<Reversal::inverse>, "write it as inverse()"},
    {"adjoint", parse_reversal<Reversal::adjoint>, "write it as adjoint()"},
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

Scanner scan(std::string_view text) {
  if (text.size() > max_request_bytes)
    fail(Fault::input, "request: the text has ", text.size(), " bytes, above the limit of ",
         max_request_bytes);
  return {text, "request"};
}

Request with_steps(Request request, Scanner &scanner) {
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

/// The parameter that the next argument names, whose name it consumes, or null.
const Parameter *accept_keyword(Scanner &scanner, std::span<const Parameter> parameters) {
  Scanner ahead = scanner;
  const char first = char(ahead.peek() | ('a' - 'A'));
  const std::string name = first >= 'a' && first <= 'z' ? ahead.word() : "";
  if (name.empty() || !ahead.accept('='))
    return nullptr;
  const auto named = std::ranges::find(parameters, name, &Parameter::name);
  if (named == parameters.end())
    scanner.expected("one of " + join(parameters, "=, ", std::mem_fn(&Parameter::name)) + "=");
  scanner = ahead;
  return &*named;
}

} // namespace

void parse_list(Scanner &scanner, const std::function<void()> &read_item) {
  const bool is_square = scanner.peek() == '[';
  scanner.list(is_square ? '[' : '(', is_square ? ']' : ')', std::cref(read_item));
}

std::vector<int64_t> parse_integers(Scanner &scanner) {
  if (scanner.peek() != '(' && scanner.peek() != '[')
    return {scanner.integer()};
  std::vector<int64_t> integers;
  parse_list(scanner, [&] { integers.push_back(scanner.integer()); });
  return integers;
}

Shape parse_shape(Scanner &scanner) {
  Shape shape;
  parse_list(scanner, [&] { parse_new_extents(scanner, shape); });
  return shape;
}

void parse_call(Scanner &scanner, std::string_view step, std::span<const Parameter> parameters,
                const std::function<void()> &read_leading) {
  std::vector<bool> are_given(parameters.size());
  size_t next = 0;
  bool has_names = false;
  scanner.list('(', ')', [&] {
    const Parameter *named = accept_keyword(scanner, parameters);
    has_names |= named != nullptr;
    if (!named && (has_names || next == parameters.size()))
      scanner.expected(has_names ? "a name and '='" : "')'");
    if (!named && read_leading)
      return read_leading();
    const size_t index = named ? named - parameters.data() : next++;
    if (are_given[index])
      fail(Fault::input, step, ": ", parameters[index].name, "= is given twice");
    are_given[index] = true;
    parameters[index].read();
  });
  for (size_t index = 0; index < parameters.size(); ++index)
    if (parameters[index].is_required && !are_given[index])
      fail(Fault::input, step, ": ", parameters[index].name, "= is required");
}

Request parse_request(std::string_view text, const std::optional<TensorType> &default_input) {
  Scanner scanner = scan(text);
  const bool typed = starts_with_type(scanner);
  if (!typed && !default_input)
    scanner.expected("a type such as f32[2,3]");
  return with_steps(Request(typed ? parse_type(scanner) : *default_input), scanner);
}

void parse_steps(std::string_view text, Request &request) {
  Scanner scanner = scan(text);
  request = with_steps(request, scanner);
}

} // namespace reaxis::core

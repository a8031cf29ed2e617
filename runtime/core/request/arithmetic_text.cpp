// Reads the steps that take numbers.

#include "runtime/core/request/syntax.h"

namespace reaxis::core {
namespace {

/// `2` or `1/255`.
double parse_real(Scanner &scanner) {
  const double first = scanner.real();
  return scanner.accept('/') ? first / scanner.real() : first;
}

/// It becomes part of a C identifier in an exported header.
std::string parse_operand_name(Scanner &scanner) {
  const std::string_view name = scanner.name("the name of an operand");
  if (std::ranges::any_of(name, [](unsigned char letter) { return letter > 127; }))
    fail(Fault::input, "the name of the operand ", quote(name), " must be in ASCII");
  return std::string(name);
}

bool starts_values(Scanner &scanner) {
  return scanner.peek() == '$' || scanner.peek() == '[' || scanner.peek() == '(';
}

/// The Values of one step, which share its `axis=`.
class ValueArguments {
public:
  ValueArguments(Scanner &scanner, std::string_view step) : scanner_(scanner), step_(step) {}

  /// `None` leaves `values` as they are, if they need not be given.
  void add(std::string_view name, Values &values, bool is_required = true) {
    const auto read = [this, &values, is_required] {
      if (!is_required && scanner_.accept_word("none"))
        return;
      values = {};
      if (starts_values(scanner_))
        laid_along_axes_.push_back(&values);
      if (scanner_.accept('$'))
        values.name = parse_operand_name(scanner_);
      else if (starts_values(scanner_))
        parse_list(scanner_, [&] { values.list.push_back(parse_real(scanner_)); });
      else
        values.list = {parse_real(scanner_)};
    };
    parameters_.push_back({name, read, is_required});
  }

  void parse() {
    std::vector<int64_t> axes;
    // `offset(1,2)` is more likely two values than one and an axis.
    const auto read_axes = [&] {
      if (laid_along_axes_.empty() && !starts_with_name_)
        fail(Fault::input, step_,
             ": one number is for the whole tensor, and takes no axis; for "
             "one at each index write a list, as in [1,2,3], axis=0");
      axes = parse_integers(scanner_);
    };
    Scanner ahead = scanner_;
    starts_with_name_ = ahead.accept('(') && ahead.peek() >= 'A' && !starts_values(ahead);
    parameters_.push_back({"axis", read_axes, false});
    parse_call(scanner_, step_, parameters_);
    for (Values *values : laid_along_axes_)
      values->axes = axes;
  }

private:
  Scanner &scanner_;
  std::string_view step_;
  std::vector<Parameter> parameters_;
  std::vector<Values *> laid_along_axes_;
  bool starts_with_name_ = false;
};

void parse_combine(Scanner &scanner, Request &request, Combine::Op op) {
  Combine combine{op};
  const std::string step = name_of(combine);
  ValueArguments arguments(scanner, step);
  arguments.add("values", combine.values);
  arguments.parse();
  request.append(combine);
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
      fail(Fault::type,
           "scale: takes one factor for the whole tensor, not one for each channel, "
           "unless they are a list, as in scale([2,3,4], axis=0); ",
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

} // namespace

void parse_scale(Scanner &scanner, Request &request) {
  if (Scanner ahead = scanner; ahead.accept('(') && starts_values(ahead))
    return parse_combine(scanner, request, Combine::Op::scale);
  scanner.expect('(');
  const std::complex<double> factor = parse_factor(scanner, request.output().element);
  scanner.expect(')');
  request.append(Scale{factor});
}

void parse_divide(Scanner &scanner, Request &request) {
  parse_combine(scanner, request, Combine::Op::divide);
}

void parse_offset(Scanner &scanner, Request &request) {
  parse_combine(scanner, request, Combine::Op::offset);
}

void parse_normalize(Scanner &scanner, Request &request) {
  const Values absent{.axes = {INT64_MIN}};
  Values mean = absent, deviation = absent;
  ValueArguments arguments(scanner, "normalize");
  arguments.add("mean", mean, false);
  arguments.add("std", deviation, false);
  arguments.parse();
  if (mean == absent && deviation == absent)
    fail(Fault::input, "normalize: give mean=, std= or both");
  try {
    if (mean != absent)
      request.append(Combine{Combine::Op::subtract, mean});
    if (deviation != absent)
      request.append(Combine{Combine::Op::divide, deviation});
  } catch (const Error &error) {
    const std::string_view message = error.what();
    fail(error.fault(), message.starts_with("normalize") ? "" : "normalize: ", message);
  }
}

void parse_clip(Scanner &scanner, Request &request) {
  const Clip unbounded{{{-INFINITY}}, {{INFINITY}}};
  Clip clip = unbounded;
  ValueArguments arguments(scanner, "clip");
  arguments.add("min", clip.low, false);
  arguments.add("max", clip.high, false);
  arguments.parse();
  request.append(clip);
}

} // namespace reaxis::core

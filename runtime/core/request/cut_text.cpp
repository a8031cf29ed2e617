// Reads the steps that cut, and those that undo them.

#include "runtime/core/request/syntax.h"

namespace reaxis::core {
namespace {

using Item = Slice::Item;

std::optional<int64_t> parse_bound(Scanner &scanner) {
  const char next = scanner.peek();
  if (next == ':' || next == ',' || next == ')' || scanner.accept_word("none"))
    return std::nullopt;
  return scanner.integer();
}

/// Absent for `None`, which adds an axis.
std::optional<Item> parse_item(Scanner &scanner) {
  if (scanner.accept("..."))
    return Item{Item::Kind::ellipsis};
  if (scanner.peek() == ',' || scanner.peek() == ')')
    scanner.expected("an index or a range");
  const std::optional<int64_t> start = parse_bound(scanner);
  if (!scanner.accept(':'))
    return start ? std::optional(Item{Item::Kind::index, start}) : std::nullopt;
  const std::optional<int64_t> stop = parse_bound(scanner);
  return Item{Item::Kind::range, start, stop,
              scanner.accept(':') ? parse_bound(scanner).value_or(1) : 1};
}

/// `shape`, which the `items` that are present gave, with a unit axis for each of the others.
Shape with_new_axes(Shape shape, const std::vector<std::optional<Item>> &items, size_t rank) {
  const size_t present = items.size() - std::ranges::count(items, std::optional<Item>());
  ptrdiff_t axis = 0;
  for (const std::optional<Item> &item : items) {
    if (!item)
      shape.insert(shape.begin() + axis++, 1);
    else if (item->kind != Item::Kind::index)
      axis += item->kind == Item::Kind::ellipsis ? ptrdiff_t(rank + 1 - present) : 1;
  }
  return shape;
}

bool opens_list(Scanner &scanner) { return scanner.peek() == '(' || scanner.peek() == '['; }

/// One pair, or as in NumPy a list of them.
void parse_widths(Scanner &scanner, Pad::Widths &widths, bool may_nest = true) {
  std::vector<int64_t> pair;
  bool is_nested = false;
  parse_list(scanner, [&] {
    is_nested |= may_nest && pair.empty() && opens_list(scanner);
    if (is_nested)
      parse_widths(scanner, widths, false);
    else
      pair.push_back(scanner.integer());
  });
  if (!is_nested && pair.size() != 2)
    fail(Fault::input, "pad: an axis takes two widths, before and after, not ", pair.size());
  if (!is_nested)
    widths.push_back({pair[0], pair[1]});
}

/// In quotes or not.
size_t parse_choice(Scanner &scanner, std::span<const std::string_view> names) {
  Scanner ahead = scanner;
  const bool is_quoted = ahead.peek() == '"' || ahead.peek() == '\'';
  const std::string word = is_quoted ? lower_case(ahead.quoted()) : ahead.word();
  const size_t index = std::ranges::find(names, word) - names.begin();
  if (index == names.size())
    scanner.expected("one of " + join(names, ", ", std::identity()));
  scanner = ahead;
  return index;
}

Parameter value_of(Scanner &scanner, Pad &pad) {
  return {"value", [&] { pad.value = scanner.exact_number(); }, false};
}

Parameter mode_of(Scanner &scanner, Pad &pad) {
  return {"mode", [&] { pad.mode = Pad::Mode(parse_choice(scanner, pad_mode_names)); }, false};
}

Pad parse_pad_arguments(Scanner &scanner, std::string_view step) {
  static constexpr std::string_view alignments[] = {"start", "center", "centre"};
  Pad pad;
  Pad::Widths widths;
  std::optional<Shape> shape;
  std::optional<size_t> alignment;
  const Parameter parameters[] = {
      {"to", [&] { shape = parse_shape(scanner); }, false},
      {"align", [&] { alignment = parse_choice(scanner, alignments); }, false},
      value_of(scanner, pad),
      mode_of(scanner, pad)};
  parse_call(scanner, step, parameters, [&] { parse_widths(scanner, widths); });
  if (shape ? !widths.empty() : alignment.has_value())
    fail(Fault::input, step, ": give either pairs of widths, or to= and perhaps align=");
  pad.amount = widths;
  if (!shape)
    return pad;
  auto &to = pad.amount.emplace<Pad::ToShape>(Pad::ToShape{.centres = alignment > size_t{0}});
  for (const Size extent : *shape) {
    if (!extent.is_constant())
      fail(Fault::input, step, ": to= takes numbers, or ? to leave an axis alone");
    to.extents.push_back(extent.factor);
  }
  return pad;
}

} // namespace

void parse_slice(Scanner &scanner, Request &request) {
  std::vector<std::optional<Item>> items;
  scanner.list('(', ')', [&] { items.push_back(parse_item(scanner)); });
  Slice slice;
  for (const std::optional<Item> &item : items)
    if (item)
      slice.items.push_back(*item);
  const size_t rank = request.output().shape.size();
  request.append(slice);
  if (slice.items.size() < items.size())
    request.append(Reshape{with_new_axes(request.output().shape, items, rank)});
}

void parse_unslice(Scanner &scanner, Request &request) {
  scanner.expect('(');
  Unslice unslice{parse_shape(scanner)};
  while (scanner.accept(',')) {
    const std::optional<Item> item = parse_item(scanner);
    if (!item)
      fail(Fault::input, "unslice: takes no None; use reshape");
    unslice.slice.items.push_back(*item);
  }
  scanner.expect(')');
  request.append(unslice);
}

void parse_pad(Scanner &scanner, Request &request) {
  request.append(parse_pad_arguments(scanner, "pad"));
}

void parse_unpad(Scanner &scanner, Request &request) {
  request.append(Unpad{parse_pad_arguments(scanner, "unpad")});
}

void parse_pad_to(Scanner &scanner, Request &request) {
  Pad pad;
  auto &to = pad.amount.emplace<Pad::ToMultiple>();
  const Parameter parameters[] = {{"multiple", [&] { to.multiple = scanner.integer(); }},
                                  {"axis", [&] { to.axis = scanner.integer(); }},
                                  value_of(scanner, pad),
                                  mode_of(scanner, pad)};
  parse_call(scanner, "pad_to", parameters);
  request.append(pad);
}

void parse_roll(Scanner &scanner, Request &request) {
  Roll roll;
  const Parameter shift{"shift", [&] { roll.shifts = parse_integers(scanner); }};
  // `roll(1,2)` might be two shifts.
  const Parameter parameters[] = {{"axis", [&] { roll.axes = parse_integers(scanner); }},
                                  {shift.name, shift.read, false}};
  parse_call(scanner, "roll", parameters, [&] {
    if (!roll.shifts.empty())
      scanner.expected("axis=");
    shift.read();
  });
  request.append(roll);
}

void parse_repeat(Scanner &scanner, Request &request) {
  Repeat repeat{};
  const Parameter parameters[] = {{"repeats", [&] { repeat.count = scanner.integer(); }},
                                  {"axis", [&] { repeat.axis = scanner.integer(); }}};
  parse_call(scanner, "repeat", parameters);
  request.append(repeat);
}

void parse_sum(Scanner &scanner, Request &request) {
  Sum sum;
  const Parameter parameters[] = {{"axis", [&] { sum.axes = parse_integers(scanner); }}};
  parse_call(scanner, "sum", parameters);
  request.append(sum);
}

} // namespace reaxis::core

// An einops pattern is three steps: a reshape that splits the groups on its left, a permute of the
// axes so named, and a reshape that merges the groups on its right.

#include "runtime/core/request/request.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <map>

namespace reaxis::core {
namespace {

using Names = std::vector<std::string>;
using Extents = std::map<std::string, Size>;

constexpr std::string_view ellipsis = "...";

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
  fail(Fault::input, "rearrange: ", parts...);
}

bool contains(const Names &names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// One axis of the tensor, as the named axes that it is made of. A unit axis has none.
struct Group {
  Names names;
  bool parenthesised = false;
};
using PatternSide = std::vector<Group>;

Names names_of(const PatternSide &side) {
  Names names;
  for (const Group &group : side)
    names.insert(names.end(), group.names.begin(), group.names.end());
  return names;
}

void parse_axis(Scanner &scanner, Names &names) {
  if (scanner.accept(ellipsis)) {
    names.emplace_back(ellipsis);
  } else if (scanner.peek() >= '0' && scanner.peek() <= '9') {
    if (!scanner.accept_word("1"))
      scanner.expected("an axis name, or 1, the only anonymous axis that can be rearranged,");
  } else {
    const std::string_view name = scanner.name("an axis name");
    if (name.starts_with('_') || name.ends_with('_'))
      refuse("the axis name ", quote(name), " starts or ends with an underscore");
    names.emplace_back(name);
  }
}

PatternSide parse_side(Scanner &scanner) {
  PatternSide side;
  while (!scanner.at_end() && scanner.peek() != '-') {
    Group &group = side.emplace_back();
    group.parenthesised = scanner.accept('(');
    if (!group.parenthesised)
      parse_axis(scanner, group.names);
    while (group.parenthesised && !scanner.accept(')')) {
      if (scanner.peek() == '(')
        refuse("parentheses cannot nest");
      if (scanner.at_end() || scanner.peek() == '-')
        scanner.expected("')'");
      parse_axis(scanner, group.names);
    }
  }
  return side;
}

void check_names(const PatternSide &side) {
  Names names = names_of(side);
  if (names.size() > max_rank + 1)
    refuse("the pattern names more than the limit of ", max_rank, " axes");
  std::ranges::sort(names);
  if (const auto repeated = std::ranges::adjacent_find(names); repeated != names.end())
    refuse("the axis ", quote(*repeated), " is repeated on one side of the pattern");
}

void check_all_occur_in(const PatternSide &side, const PatternSide &other, std::string_view which) {
  const Names others = names_of(other);
  for (const std::string &name : names_of(side))
    if (!contains(others, name))
      refuse("the axis ", quote(name), " is only on the ", which, " side of the pattern");
}

/// How many axes of `shape` the ellipsis on the left stands for.
size_t ellipsis_rank(const PatternSide &left, const Shape &shape) {
  const auto group = std::ranges::find_if(
      left, [](const Group &candidate) { return contains(candidate.names, ellipsis); });
  const bool elided = group != left.end();
  if (elided && group->parenthesised)
    refuse("an ellipsis on the left side cannot be inside parentheses");
  const size_t named_rank = left.size() - (elided ? 1 : 0);
  if (elided ? shape.size() < named_rank : shape.size() != named_rank)
    refuse("the pattern expects ", elided ? "at least " : "", named_rank, " axes, but the shape [",
           join(shape), "] has ", shape.size());
  return shape.size() - named_rank;
}

/// Replaces the ellipsis with `rank` axes whose names no pattern can spell.
PatternSide expand_ellipsis(const PatternSide &side, size_t rank) {
  PatternSide expanded;
  for (const Group &group : side) {
    if (group.parenthesised || group.names.empty())
      expanded.emplace_back();
    for (const std::string &name : group.names)
      for (size_t copy = 0; copy < (name == ellipsis ? rank : 1); ++copy) {
        Group &target = group.parenthesised ? expanded.back() : expanded.emplace_back();
        target.names.push_back(name == ellipsis ? concat(ellipsis, copy) : name);
      }
  }
  return expanded;
}

/// Adds the one extent in `group` that may be unknown, given that all of them make up `total`.
void solve_group(const Group &group, Size total, Extents &extents) {
  Size known = 1;
  Names unknown;
  for (const std::string &name : group.names) {
    if (const auto found = extents.find(name); found != extents.end())
      known = known * found->second;
    else
      unknown.push_back(name);
  }
  if (unknown.size() > 1)
    refuse("cannot infer the sizes of ", join(unknown, " and ", quote), "; give all but one");
  const std::optional<Size> rest = divide_exactly(total, known);
  if (unknown.empty() ? known != total : !rest)
    refuse("shape mismatch: ", quote("(" + join(group.names, " ", std::identity()) + ")"),
           " has extent ", to_string(total), ", which ",
           unknown.empty() ? "is not " : "does not divide by ", to_string(known));
  if (!unknown.empty())
    extents[unknown.front()] = *rest;
}

} // namespace

Request &Request::rearrange(std::string_view pattern,
                            std::span<const std::pair<std::string, int64_t>> axis_sizes) {
  if (pattern.size() > max_request_bytes)
    refuse("the pattern is longer than the limit of ", max_request_bytes, " bytes");
  Scanner scanner(pattern, "rearrange");
  scanner.advise("write the pattern as in 'b (h d) ... -> h b d ...'");
  PatternSide left = parse_side(scanner);
  // Some other arrow has been read as a name, so the place of the fault is not known.
  if (scanner.at_end())
    refuse("expected '->' between the two sides of the pattern ", quote(pattern));
  if (!scanner.accept("->"))
    scanner.expected("'->'");
  PatternSide right = parse_side(scanner);
  scanner.expect_end();
  check_names(left);
  check_names(right);
  check_all_occur_in(left, right, "left");
  check_all_occur_in(right, left, "right");

  Extents extents;
  for (const auto &[name, size] : axis_sizes) {
    if (name == ellipsis || !contains(names_of(left), name))
      refuse("a size is given for ", quote(name), ", which is not used in the pattern");
    if (size < 0)
      refuse("the size ", size, " of ", quote(name), " is negative");
    if (!extents.emplace(name, size).second)
      refuse("the size of ", quote(name), " is given twice");
  }
  const size_t elided_rank = ellipsis_rank(left, output().shape);
  left = expand_ellipsis(left, elided_rank);
  right = expand_ellipsis(right, elided_rank);
  for (size_t axis = 0; axis < left.size(); ++axis)
    solve_group(left[axis], output().shape[axis], extents);

  const Names split_names = names_of(left);
  Shape split;
  for (const std::string &name : split_names)
    split.push_back(extents.at(name));
  std::vector<int64_t> order;
  Shape merged;
  for (const Group &group : right) {
    Size &extent = merged.emplace_back(1);
    for (const std::string &name : group.names) {
      order.push_back(std::ranges::find(split_names, name) - split_names.begin());
      extent = extent * extents.at(name);
    }
  }

  Request extended = *this;
  if (!std::ranges::is_sorted(order)) {
    if (split != output().shape)
      extended.append(Reshape{split});
    extended.permute(order);
  }
  if (merged != extended.output().shape)
    extended.append(Reshape{merged});
  return *this = std::move(extended);
}

} // namespace reaxis::core

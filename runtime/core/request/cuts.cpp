#include "runtime/core/request/cuts.h"

#include "runtime/core/request/step_check.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"

#include <numeric>

namespace reaxis::core {
namespace {

using Item = Slice::Item;

/// As Python clamps a bound of a slice that goes forwards. Going backwards is that after a flip.
Formula place_bound(std::optional<int64_t> bound, const Item &item, Size extent, Size absent) {
  if (!bound)
    return absent;
  const int64_t index = std::max(item.step < 0 ? ~*bound : *bound, -INT64_MAX);
  return index < 0 ? max(Formula(extent) + index, 0) : min(extent, index);
}

Formula count_selected(const Item &item, Size extent) {
  const Formula length = max(
      place_bound(item.stop, item, extent, extent) - place_bound(item.start, item, extent, 0), 0);
  const int64_t step = std::abs(item.step);
  if (step == 1 || length.constant() || length.divide_exactly(step))
    return ceil_div(length, step);
  return min(length, 1) + max(length - 1, 0) / step;
}

void expand_ellipsis(std::vector<Item> &items, size_t rank) {
  const auto ellipsis = std::ranges::find(items, Item::Kind::ellipsis, &Item::kind) - items.begin();
  const size_t ellipsis_count =
      std::erase_if(items, [](const Item &item) { return item.kind == Item::Kind::ellipsis; });
  if (ellipsis_count > 1)
    fail(Fault::input, "slice: '...' occurs more than once");
  if (items.size() > rank)
    fail(Fault::axis, "slice: ", items.size(), " indices are given for rank ", rank);
  items.insert(items.begin() + ellipsis, rank - items.size(), Item());
}

void check_widths(std::string_view step, const Pad::Widths &widths, size_t rank) {
  if (widths.size() != rank)
    fail(Fault::input, step, ": ", widths.size(), " pairs of widths are given for rank ", rank);
  for (size_t axis = 0; axis < rank; ++axis)
    if (const int64_t width = std::ranges::min(widths[axis]); width < 0)
      fail(Fault::input, step, ": the width ", width, " of axis ", axis,
           " is negative; to cut an axis, use slice");
}

Shape widened(Shape shape, const Pad::ToShape &to, Symbols &symbols) {
  if (to.extents.size() != shape.size())
    fail(Fault::input, "pad: to= has ", to.extents.size(), " extents for rank ", shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t extent = to.extents[axis];
    if (extent == -1)
      continue;
    if (extent < 0)
      fail(Fault::input, "pad: the extent ", extent, " is negative; only -1 leaves an axis alone");
    symbols.demand({Formula(extent) - shape[axis], concat("pad: axis ", axis, " has the extent "),
                    shape[axis], concat(", which is more than the ", extent, " to pad it to")});
    shape[axis] = extent;
  }
  return shape;
}

void demand_reach(std::string_view step, const Pad &pad, const Shape &from, const Shape &to,
                  Symbols &symbols) {
  for (size_t axis = 0; pad.mode != Pad::Mode::constant && axis < from.size(); ++axis) {
    const Formula extent = from[axis], before = width_before(pad, axis, from[axis], to[axis]);
    const auto *widths = std::get_if<Pad::Widths>(&pad.amount);
    const Formula widest = widths ? std::ranges::max((*widths)[axis]) : to[axis] - extent - before;
    const auto [slack, rule] =
        pad.mode == Pad::Mode::edge ? std::pair(extent - min(widest, 1), "edge needs an element")
        : pad.mode == Pad::Mode::wrap
            ? std::pair(extent - widest, "wrap reaches at most that far")
            : std::pair(max(extent - 1, 0) - widest, "reflect reaches at most one less");
    symbols.demand({slack,
                    concat(step, ": the width is too large: axis ", axis, " has the extent "),
                    from[axis], concat(", and mode=", rule)});
  }
}

} // namespace

Selection select(const Item &item, Size extent, Size count) {
  switch (item.kind) {
  case Item::Kind::index:
    return {*item.start < 0 ? Formula(extent) + *item.start : *item.start};
  case Item::Kind::centre:
    return {(Formula(extent) - count) / 2};
  case Item::Kind::range:
  case Item::Kind::ellipsis:
    break;
  }
  const bool steps = !count.is_constant() || count.factor > 1;
  return {place_bound(item.start, item, extent, 0), steps ? std::abs(item.step) : 1, item.step < 0};
}

Formula width_before(const Pad &pad, size_t axis, Size extent, Size padded_extent) {
  return match(
      pad.amount, [&](const Pad::Widths &widths) -> Formula { return widths[axis][0]; },
      [](const Pad::ToMultiple &) -> Formula { return 0; },
      [&](const Pad::ToShape &to) {
        return to.centres ? (Formula(padded_extent) - extent) / 2 : 0;
      });
}

std::array<Border, 2> borders_of(const Pad &pad, size_t axis, Size extent, Size padded_extent) {
  const auto border = [&](bool is_after, const Formula &first, const Formula &width) {
    const Formula count = pad.mode == Pad::Mode::edge ? 1 : width;
    const int64_t skipped = pad.mode == Pad::Mode::reflect ? 1 : 0;
    const bool copies_end = is_after != (pad.mode == Pad::Mode::wrap);
    return Border{first, width, copies_end ? extent - count - skipped : skipped, count};
  };
  const Formula before = width_before(pad, axis, extent, padded_extent);
  const auto *widths = std::get_if<Pad::Widths>(&pad.amount);
  return {
      border(false, 0, before),
      border(true, before + extent, widths ? (*widths)[axis][1] : padded_extent - before - extent)};
}

Size half_bytes_in(ElementType type) { return type.is_half_byte() ? 1 : Size(type.bytes) * 2; }

Shape sliced(const Shape &from, Slice &slice, Symbols &symbols) {
  expand_ellipsis(slice.items, from.size());
  Shape shape;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    Item &item = slice.items[axis];
    if (item.step == 0)
      fail(Fault::input, "slice: the step of axis ", axis, " is zero");
    item.step = std::max(item.step, -INT64_MAX);
    if (item.kind == Item::Kind::index)
      symbols.demand(
          {Formula(from[axis]) - std::min(std::max(*item.start, ~*item.start), INT64_MAX - 1) - 1,
           concat("slice: the index ", *item.start, " is out of range for axis ", axis,
                  ", whose extent is "),
           from[axis]});
    else
      shape.push_back(symbols.name(count_selected(item, from[axis])));
  }
  return shape;
}

Shape unsliced(const TensorType &from, Unslice &unslice, Symbols &symbols) {
  for (const Size extent : unslice.shape)
    if (extent.factor < 0)
      fail(Fault::input, "unslice: the extent ", to_string(extent), " is negative");
  if (const Shape part = sliced(unslice.shape, unslice.slice, symbols); part != from.shape)
    fail(Fault::input, "unslice: that slice of [", join(unslice.shape), "] has the shape [",
         join(part), "], but the input has [", join(from.shape), "]");
  return unslice.shape;
}

Shape padded(const TensorType &from, Pad &pad, Symbols &symbols) {
  if (pad.mode != Pad::Mode::constant && pad.value != 0)
    fail(Fault::input, "pad: give a value or a mode, not both");
  if (!can_hold(from.element, pad.value))
    fail(Fault::input, to_string(Step(pad)), ": ", to_string(from.element),
         " cannot hold that value");
  Shape shape = from.shape;
  match(
      pad.amount,
      [&](const Pad::Widths &widths) {
        check_widths("pad", widths, shape.size());
        for (size_t axis = 0; axis < shape.size(); ++axis)
          shape[axis] = symbols.name(Formula(shape[axis]) + widths[axis][0] + widths[axis][1]);
      },
      [&](Pad::ToMultiple &to) {
        if (to.multiple < 1)
          fail(Fault::input, "pad_to: the multiple ", to.multiple, " is not positive");
        to.axis = checked_axis("pad_to", to.axis, shape.size());
        shape[to.axis] = symbols.name(ceil_div(shape[to.axis], Formula(to.multiple))) * to.multiple;
      },
      [&](const Pad::ToShape &to) { shape = widened(shape, to, symbols); });
  demand_reach("pad", pad, from.shape, shape, symbols);
  return shape;
}

Shape unpadded(const Shape &from, Pad &pad, Symbols &symbols) {
  const auto *widths = std::get_if<Pad::Widths>(&pad.amount);
  if (!widths || pad.mode == Pad::Mode::constant || pad.value != 0)
    fail(Fault::input, "unpad: takes pairs of widths, and the mode edge, reflect or wrap; to cut "
                       "the borders off, use slice");
  check_widths("unpad", *widths, from.size());
  Shape shape;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const Formula extent = Formula(from[axis]) - (*widths)[axis][0] - (*widths)[axis][1];
    symbols.demand({extent, concat("unpad: axis ", axis, " has the extent "), from[axis],
                    ", which is less than its widths"});
    shape.push_back(symbols.name(extent));
  }
  demand_reach("unpad", pad, shape, from, symbols);
  return shape;
}

Shape broadcast_to(const Shape &from, Shape to, Symbols &symbols) {
  if (to.size() < from.size())
    fail(Fault::input, "broadcast: [", join(to), "] has fewer axes than [", join(from), "]");
  const size_t new_rank = to.size() - from.size();
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const Size extent = axis < new_rank ? 1 : from[axis - new_rank];
    if (to[axis] == -1 && axis >= new_rank)
      to[axis] = extent;
    if (to[axis].factor < 0)
      fail(Fault::input, "broadcast: axis ", axis, axis < new_rank ? " is new, and" : "",
           " needs an extent that is not negative, not ", to_string(to[axis]),
           "; -1 or ? keeps that of an axis");
    if (to[axis] != extent && extent != 1)
      symbols.demand({to[axis] == 0 ? equality(extent, 0)
                                    : max(equality(extent, 1), equality(extent, to[axis])),
                      concat("broadcast: axis ", axis - new_rank, " has the extent "), extent,
                      to[axis] == 0 && !extent.is_constant()
                          ? ", but a '?' axis that is broadcast to 0 must be 0"
                          : concat(", which is neither 1 nor ", to_string(to[axis]))});
  }
  return to;
}

Shape repeated(Shape from, Repeat &repeat) {
  if (repeat.count < 0)
    fail(Fault::input, "repeat: the count ", repeat.count, " is negative");
  repeat.axis = checked_axis("repeat", repeat.axis, from.size());
  from[repeat.axis] = from[repeat.axis] * repeat.count;
  return from;
}

Shape regrouped(const TensorType &from, ElementType to, Symbols &symbols) {
  const int64_t from_size = half_bytes_in(from.element).factor, to_size = half_bytes_in(to).factor;
  Shape shape = from.shape;
  if (from_size == to_size)
    return shape;
  if (shape.empty())
    fail(Fault::input, "bitcast: a tensor of rank 0 has no last axis to take up the change from ",
         to_string(from.element), " to ", to_string(to));
  const int64_t unit = std::gcd(from_size, to_size), group = to_size / unit;
  const Formula extent = shape.back();
  symbols.demand(
      {0 - extent % group, "bitcast: the last axis has the extent ", shape.back(),
       concat(", but whole elements of ", to_string(to), " need a multiple of ", group)});
  shape.back() = symbols.name(extent / group) * (from_size / unit);
  return shape;
}

void check_roll(const Shape &from, Roll &roll) {
  if (roll.shifts.size() == 1)
    roll.shifts.resize(roll.axes.size(), int64_t{roll.shifts.front()});
  else if (roll.axes.size() == 1)
    roll.axes.resize(roll.shifts.size(), int64_t{roll.axes.front()});
  if (roll.shifts.size() != roll.axes.size())
    fail(Fault::input, "roll: ", roll.shifts.size(), " shifts are given for ", roll.axes.size(),
         " axes");
  if (roll.axes.size() > max_rank)
    fail(Fault::input, "roll: ", roll.axes.size(), " shifts are above the limit of ", max_rank);
  for (size_t index = 0; index < roll.axes.size(); ++index) {
    roll.axes[index] = checked_axis("roll", roll.axes[index], from.size());
    if (roll.shifts[index] == INT64_MIN)
      fail(Fault::input, "roll: the shift ", INT64_MIN, " overflows 64 bits when negated");
  }
}

} // namespace reaxis::core

// The inverse and the adjoint of a Request. On a rearrangement they are the same.

#include "runtime/core/request/cuts.h"
#include "runtime/core/request/step_check.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"

namespace reaxis::core {
namespace {

struct Undoing {
  Step step;
  Shape result;
};
using Undoings = std::vector<Undoing>;

/// The same pad by its widths, if those do not depend on the call.
std::optional<Pad::Widths> widths_of(const Pad &pad, const Shape &from, const Shape &to) {
  if (const auto *widths = std::get_if<Pad::Widths>(&pad.amount))
    return *widths;
  Pad::Widths widths;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const Formula before = width_before(pad, axis, from[axis], to[axis]);
    const std::optional<int64_t> after = (Formula(to[axis]) - from[axis] - before).constant();
    if (!before.constant() || !after)
      return std::nullopt;
    widths.push_back({*before.constant(), *after});
  }
  return widths;
}

Slice slice_inside(const Pad &pad, const Shape &from, const Shape &to) {
  Slice slice{std::vector<Slice::Item>(from.size())};
  const std::optional<Pad::Widths> widths = widths_of(pad, from, to);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    Slice::Item &item = slice.items[axis];
    if (!widths) {
      if (width_before(pad, axis, from[axis], to[axis]) != 0)
        item.kind = Slice::Item::Kind::centre;
      continue;
    }
    const auto [before, after] = (*widths)[axis];
    item.start = before > 0 ? std::optional(before) : std::nullopt;
    item.stop = after > 0 ? std::optional(-after) : std::nullopt;
  }
  return slice;
}

Step fold_borders(const Pad &pad, const Shape &from, const Shape &to) {
  if (pad.mode == Pad::Mode::constant)
    return slice_inside(pad, from, to);
  const std::optional<Pad::Widths> widths = widths_of(pad, from, to);
  return Unpad{widths ? Pad{*widths, pad.mode} : pad};
}

Undoings sum_copies(const Shape &from, const Shape &to) {
  const size_t new_rank = to.size() - from.size();
  Sum sum;
  Shape kept, stretched;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const bool is_copied = axis < new_rank || (from[axis - new_rank] == 1 && to[axis] != 1);
    if (is_copied)
      sum.axes.push_back(int64_t(axis));
    else
      kept.push_back(to[axis]);
    if (axis >= new_rank)
      stretched.push_back(is_copied ? 1 : to[axis]);
  }
  Undoings steps;
  if (!sum.axes.empty())
    steps.push_back({sum, kept});
  if (kept != stretched)
    steps.push_back({Reshape{stretched}, stretched});
  // Only the call tells whether a `?` axis is 1. If so, its copies are those of its edge.
  if (stretched != from)
    steps.push_back({Unpad{{Pad::ToShape{}, Pad::Mode::edge}}, from});
  return steps;
}

Undoings sum_repeats(const Repeat &repeat, const Shape &from) {
  Shape apart = from;
  apart.insert(apart.begin() + repeat.axis + 1, repeat.count);
  return {{Reshape{apart}, apart}, {Sum{{repeat.axis + 1}}, from}};
}

Undoings copy_sums(const Sum &sum, const Shape &from) {
  Shape units = from;
  for (const int64_t axis : sum.axes)
    units[axis] = 1;
  return {{Reshape{units}, units}, {Broadcast{from}, from}};
}

bool shifts(const Combine &combine) {
  return combine.op == Combine::Op::offset || combine.op == Combine::Op::subtract;
}

Undoings undo(const Step &step, Reversal reversal, const TensorType &input, const Shape &to) {
  const Shape &from = input.shape;
  const auto by = [&](Step back) { return Undoings{{std::move(back), from}}; };
  const auto refuse = [&]() -> Undoings {
    fail(Fault::input, "adjoint: ", to_string(step), " has no gradient");
  };
  return match(
      step,
      [&](const Permute &permute) {
        Permute back = permute;
        for (size_t axis = 0; axis < back.axes.size(); ++axis)
          back.axes[permute.axes[axis]] = static_cast<int64_t>(axis);
        return by(back);
      },
      [&](const Flip &flip) { return by(flip); },
      [&](const Reshape &) { return by(Reshape{from}); },
      [&](const Slice &slice) { return by(Unslice{from, slice}); },
      [&](const Unslice &unslice) { return by(unslice.slice); },
      [&](const Pad &pad) {
        return by(reversal == Reversal::inverse ? slice_inside(pad, from, to)
                                                : fold_borders(pad, from, to));
      },
      [&](const Unpad &unpad) { return by(unpad.pad); },
      [&](Roll roll) {
        std::ranges::transform(roll.shifts, roll.shifts.begin(), std::negate());
        return by(roll);
      },
      [&](const Broadcast &) { return sum_copies(from, to); },
      [&](const Repeat &repeat) { return sum_repeats(repeat, from); },
      [&](const Sum &sum) { return copy_sums(sum, from); },
      [&](const Bitcast &) { return by(Bitcast{input.element}); },
      [&](const Cast &) { return by(Cast{input.element}); },
      [&](const Scale &scale) { return by(Scale{std::conj(scale.factor)}); },
      [&](const Conjugate &conjugate) { return by(conjugate); },
      [&](const Combine &combine) { return shifts(combine) ? Undoings() : by(combine); },
      [&](const Clip &) { return refuse(); }, [&](const Round &) { return refuse(); });
}

void check_invertible(const Request &request) {
  for (const Step &step : request.steps()) {
    if (!is_movement(step))
      fail(Fault::input, "inverse: ", to_string(step),
           " is arithmetic, and only a pure movement has an inverse; for a gradient use the "
           "adjoint");
    if (as<Slice>(step) || as<Broadcast>(step) || as<Repeat>(step))
      fail(Fault::input, "inverse: ", to_string(step),
           " drops or repeats elements, and so has no inverse; for a gradient use the adjoint");
  }
}

void check_differentiable(ElementType type) {
  if (!type.is_float() && !type.is_complex())
    fail(Fault::type, "adjoint: ", to_string(type),
         " has no gradient; only float and complex types do, not integer, bool or opaque ones");
}

void check_differentiable(const Request &request) {
  for (const Step &step : request.steps())
    if (as<Bitcast>(step))
      fail(Fault::input, "adjoint: ", to_string(step), " has no gradient");
  check_differentiable(request.input().element);
  for (size_t index = 0; index < request.steps().size(); ++index)
    check_differentiable(request.result_of(index).element);
}

} // namespace

Request Request::linear_part() const {
  Request linear = *this;
  for (size_t index = steps_.size(); index-- > 0;) {
    if (const Pad *pad = as<Pad>(steps_[index]))
      linear.steps_[index] = Pad{pad->amount, pad->mode};
    if (const Combine *combine = as<Combine>(steps_[index]); combine && shifts(*combine)) {
      linear.steps_.erase(linear.steps_.begin() + ptrdiff_t(index));
      linear.types_.erase(linear.types_.begin() + ptrdiff_t(index) + 1);
    }
  }
  return linear;
}

Request Request::reversed(Reversal reversal,
                          const std::optional<Strides> &src_strides_bytes) const {
  reversal == Reversal::inverse ? check_invertible(*this) : check_differentiable(*this);
  Request backwards = *this;
  backwards.steps_.clear();
  backwards.types_ = {output(), output()};
  backwards = backwards.reading(src_strides_bytes ? src_strides_bytes : output().strides_bytes);

  const uint64_t given = symbols_of(input().shape);
  bool keeps_symbols = symbols_.are_plain() && std::popcount(given) == symbol_count();
  // Its shapes are those of this request, which checking each step anew would name differently.
  for (size_t index = steps_.size(); index-- > 0;) {
    keeps_symbols &= symbols_of(result_of(index).shape) == given;
    for (auto &[step, shape] :
         undo(steps_[index], reversal, input_of(index), result_of(index).shape)) {
      if (!is_movement(step) && !is_arithmetic(step) && input_of(index).element.is_half_byte())
        fail(Fault::type, "adjoint: ", to_string(steps_[index]), " would sum 4-bit numbers");
      backwards.push(std::move(step), {input_of(index).element, std::move(shape)});
    }
  }
  backwards.origin_ =
      keeps_symbols
          ? ""
          : concat(to_string(*this), reversal == Reversal::inverse ? " inverse()" : " adjoint()");
  if (backwards.origin_.size() > max_request_bytes)
    fail(Fault::input, "the reversed request has more than the limit of ", max_request_bytes,
         " bytes of text");
  backwards.told_step_count_ = keeps_symbols ? 0 : backwards.steps_.size();
  return backwards;
}

} // namespace reaxis::core

#include "runtime/core/request/request.h"

#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace reaxis::core {
namespace {

constexpr Size inferred = -1;

uint64_t symbols_of(const Shape &shape) {
  uint64_t symbols = 0;
  for (const Size extent : shape) {
    if (const uint64_t repeated = symbols & extent.symbols)
      fail(Fault::input, "the symbol ?", std::countr_zero(repeated), " occurs twice in [",
           join(shape), "]");
    symbols |= extent.symbols;
  }
  return symbols;
}

/// `type` with every symbol at 1. What is wrong with that is wrong with any tensor of the type
/// that is not empty.
Layout smallest_layout(const TensorType &type) {
  std::array<int64_t, max_symbols> ones;
  ones.fill(1);
  return {type, ones};
}

void check_type(const TensorType &type) {
  if (type.element.bytes < 1)
    fail(Fault::type, "an element cannot have ", type.element.bytes, " bytes");
  if (type.strides_bytes && type.strides_bytes->size() != type.shape.size())
    fail(Fault::input, type.strides_bytes->size(), " strides are given for rank ",
         type.shape.size());
  byte_range(smallest_layout(type));
}

int64_t checked_axis(std::string_view step, int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count)
    fail(Fault::axis, step, ": axis ", axis, " is out of range for rank ", rank,
         rank == 0 ? "" : concat(" (valid: ", -count, " to ", count - 1, ")"));
  return axis < 0 ? axis + count : axis;
}

std::vector<int64_t> distinct_axes(std::string_view step, std::span<const int64_t> axes,
                                   size_t rank) {
  std::vector<int64_t> checked;
  for (const int64_t given : axes) {
    const int64_t axis = checked_axis(step, given, rank);
    if (std::ranges::count(checked, axis) != 0)
      fail(Fault::input, step, ": axis ", axis, " is repeated",
           given < 0 ? concat(" (as ", given, ")") : "");
    checked.push_back(axis);
  }
  return checked;
}

std::vector<int64_t> all_axes(size_t rank) {
  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// `shape` with each -1 replaced by what it stands for in a reshape of `from`.
Shape infer_extents(const Shape &from, Shape shape) {
  Shape given = shape;
  const size_t unknown_count = std::erase(given, inferred);
  Shape found;
  if (unknown_count == 1) {
    const auto extent = divide_exactly(element_count(from), element_count(given));
    if (!extent)
      fail(Fault::input, "reshape: cannot infer the extent -1: the ",
           to_string(element_count(from)), " elements of [", join(from), "] do not divide by ",
           to_string(element_count(given)));
    found = {*extent};
  } else if (unknown_count > 1) {
    const uint64_t named = symbols_of(given);
    std::ranges::copy_if(from, std::back_inserter(found),
                         [&](Size extent) { return (extent.symbols & ~named) != 0; });
    if (found.size() != unknown_count)
      fail(Fault::input, "reshape: cannot infer ", unknown_count, " extents from [", join(from),
           "]; leave out only one, or one for each axis that holds a '?'");
  }
  auto next = found.begin();
  for (Size &extent : shape)
    if (extent == inferred)
      extent = *next++;
  return shape;
}

Shape permuted(const Shape &from, Permute &permute) {
  const size_t rank = from.size();
  permute.axes = distinct_axes("permute", permute.axes, rank);
  for (const int64_t axis : all_axes(rank))
    if (std::ranges::count(permute.axes, axis) == 0)
      fail(Fault::input, "permute: axis ", axis, " is missing: rank ", rank, " needs ", rank,
           " axes, not ", permute.axes.size());
  Shape shape;
  for (const int64_t axis : permute.axes)
    shape.push_back(from[axis]);
  return shape;
}

Shape reshaped(const Shape &from, const Shape &given) {
  for (const Size extent : given)
    if (extent.factor < 0 && extent != inferred)
      fail(Fault::input, "reshape: the extent ", to_string(extent),
           " is negative; only -1 is inferred");
  Shape to = infer_extents(from, given);
  if (element_count(to) != element_count(from))
    fail(Fault::input, "reshape: cannot change the size: [", join(from), "] has ",
         to_string(element_count(from)), " elements, but [", join(to), "] has ",
         to_string(element_count(to)));
  if (symbols_of(to) != symbols_of(from))
    fail(Fault::input, "reshape: [", join(to), "] must hold the same symbols as [", join(from),
         "]");
  return to;
}

void check_scale(const Scale &scale, ElementType element) {
  check_operand({ElementOp::Kind::scale, element}, element);
  if (!std::isfinite(scale.factor.real()) || !std::isfinite(scale.factor.imag()))
    fail(Fault::input, to_string(Step(scale)), ": the factor must be finite");
  if (scale.factor.imag() != 0 && !element.is_complex())
    fail(Fault::type, to_string(Step(scale)), ": a complex factor cannot scale ",
         to_string(element));
}

} // namespace

Request::Request(TensorType input, std::span<const Step> steps) {
  check_type(input);
  const uint64_t symbols = symbols_of(input.shape);
  if (std::countr_one(symbols) != core::symbol_count(symbols))
    fail(Fault::input, "the shape [", join(input.shape), "] skips the symbol ?",
         std::countr_one(symbols));
  types_ = {input, {input.element, input.shape}};
  for (const Step &step : steps)
    append(step);
}

Request &Request::append(Step step) {
  TensorType result{output().element, output().shape};
  bool is_idle = false;
  match(
      step, [&](Permute &permute) { result.shape = permuted(result.shape, permute); },
      [&](Flip &flip) {
        flip.axes = distinct_axes("flip", flip.axes, result.shape.size());
        std::ranges::sort(flip.axes);
      },
      [&](Reshape &reshape) {
        result.shape = reshape.shape = reshaped(result.shape, reshape.shape);
      },
      [&](Cast &cast) {
        is_idle = cast.to == result.element && !has_waiting_scale(*this);
        if (!is_idle)
          check_operand({ElementOp::Kind::cast, cast.to}, std::exchange(result.element, cast.to));
      },
      [&](Scale &scale) { check_scale(scale, result.element); },
      [&](Conjugate &) {
        check_operand({ElementOp::Kind::conjugate, result.element}, result.element);
        is_idle = !result.element.is_complex();
      });
  if (is_idle)
    return *this;
  if (output().strides_bytes)
    fail(Fault::input, to_string(step), " follows 'into', which must come last");
  if (steps_.size() == max_steps)
    fail(Fault::input, "the request has more than the limit of ", max_steps, " steps");
  check_type(result);
  steps_.push_back(std::move(step));
  types_.back() = result;
  types_.push_back(std::move(result));
  return *this;
}

Request &Request::transpose() {
  std::vector<int64_t> axes = all_axes(output().shape.size());
  std::ranges::reverse(axes);
  return permute(axes);
}

Request &Request::transpose(int64_t first_axis, int64_t second_axis) {
  std::vector<int64_t> axes = all_axes(output().shape.size());
  const int64_t first = checked_axis("transpose", first_axis, axes.size());
  std::swap(axes[first], axes[checked_axis("transpose", second_axis, axes.size())]);
  return permute(axes);
}

Request &Request::into(Strides strides_bytes) {
  if (output().strides_bytes)
    fail(Fault::input, "into: the destination has its strides already");
  TensorType result{output().element, output().shape, std::move(strides_bytes)};
  check_type(result);
  check_no_self_overlap(smallest_layout(result));
  for (size_t axis = 0; axis < result.shape.size(); ++axis)
    if (!result.shape[axis].is_constant() && (*result.strides_bytes)[axis] == 0 &&
        element_count(result.shape) != 0)
      fail(Fault::input, "into: axis ", axis,
           " has a zero stride, so the destination would overlap "
           "itself for any extent above 1");
  types_.back() = std::move(result);
  return *this;
}

int Request::symbol_count() const { return core::symbol_count(symbols_of(input().shape)); }

} // namespace reaxis::core

#include "runtime/core/request.h"

#include "runtime/core/epilogue.h"
#include "runtime/core/error.h"
#include "runtime/core/layout.h"
#include "runtime/core/scanner.h"
#include "runtime/core/waiting_scales.h"

#include <algorithm>
#include <cmath>
#include <numeric>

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

int checked_axis(std::string_view step, int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count)
    fail(Fault::axis, step, ": axis ", axis, " is out of range for rank ", rank,
         rank == 0 ? "" : concat(" (valid: ", -count, " to ", count - 1, ")"));
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

std::vector<int> distinct_axes(std::string_view step, std::span<const int64_t> axes, size_t rank) {
  std::vector<int> checked;
  for (const int64_t given : axes) {
    const int axis = checked_axis(step, given, rank);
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

} // namespace

Request::Request(TensorType input) : input_(std::move(input)) {
  check_type(input_);
  const uint64_t symbols = symbols_of(input_.shape);
  if (std::countr_one(symbols) != core::symbol_count(symbols))
    fail(Fault::input, "the shape [", join(input_.shape), "] skips the symbol ?",
         std::countr_one(symbols));
  output_ = {input_.element, input_.shape};
}

Request &Request::append(Step step, TensorType output) {
  if (output_.strides_bytes)
    fail(Fault::input, to_string(step), " follows 'into', which must come last");
  if (steps_.size() == max_steps)
    fail(Fault::input, "the request has more than the limit of ", max_steps, " steps");
  check_type(output);
  steps_.push_back(std::move(step));
  output_ = std::move(output);
  return *this;
}

Request &Request::permute(std::span<const int64_t> axes) {
  const size_t rank = output_.shape.size();
  Permute step{distinct_axes("permute", axes, rank)};
  for (const int64_t axis : all_axes(rank))
    if (std::ranges::count(step.axes, axis) == 0)
      fail(Fault::input, "permute: axis ", axis, " is missing: rank ", rank, " needs ", rank,
           " axes, not ", axes.size());
  Shape shape;
  for (const int axis : step.axes)
    shape.push_back(output_.shape[axis]);
  return append(std::move(step), {output_.element, std::move(shape)});
}

Request &Request::transpose() {
  std::vector<int64_t> axes = all_axes(output_.shape.size());
  std::ranges::reverse(axes);
  return permute(axes);
}

Request &Request::transpose(int64_t first_axis, int64_t second_axis) {
  std::vector<int64_t> axes = all_axes(output_.shape.size());
  const int first = checked_axis("transpose", first_axis, axes.size());
  const int second = checked_axis("transpose", second_axis, axes.size());
  std::swap(axes[first], axes[second]);
  return permute(axes);
}

Request &Request::flip(std::span<const int64_t> axes) {
  Flip step{distinct_axes("flip", axes, output_.shape.size())};
  std::ranges::sort(step.axes);
  return append(std::move(step), output_);
}

Request &Request::reshape(const Shape &shape) {
  for (const Size extent : shape)
    if (extent.factor < 0 && extent != inferred)
      fail(Fault::input, "reshape: the extent ", to_string(extent),
           " is negative; only -1 is inferred");
  const Shape &from = output_.shape;
  const Shape to = infer_extents(from, shape);
  if (element_count(to) != element_count(from))
    fail(Fault::input, "reshape: cannot change the size: [", join(from), "] has ",
         to_string(element_count(from)), " elements, but [", join(to), "] has ",
         to_string(element_count(to)));
  if (symbols_of(to) != symbols_of(from))
    fail(Fault::input, "reshape: [", join(to), "] must hold the same symbols as [", join(from),
         "]");
  return append(Reshape{to}, {output_.element, to});
}

Request &Request::cast(ElementType to) {
  if (to == output_.element && !has_waiting_scale(*this))
    return *this;
  check_operand({ElementOp::Kind::cast, to}, output_.element);
  return append(Cast{to}, {to, output_.shape});
}

Request &Request::scale(std::complex<double> factor) {
  check_operand({ElementOp::Kind::scale, output_.element}, output_.element);
  if (!std::isfinite(factor.real()) || !std::isfinite(factor.imag()))
    fail(Fault::input, to_string(Step(Scale{factor})), ": the factor must be finite");
  if (factor.imag() != 0 && !output_.element.is_complex())
    fail(Fault::type, to_string(Step(Scale{factor})), ": a complex factor cannot scale ",
         to_string(output_.element));
  return append(Scale{factor}, output_);
}

Request &Request::conjugate() {
  check_operand({ElementOp::Kind::conjugate, output_.element}, output_.element);
  return output_.element.is_complex() ? append(Conjugate{}, output_) : *this;
}

Request &Request::into(Strides strides_bytes) {
  if (output_.strides_bytes)
    fail(Fault::input, "into: the destination has its strides already");
  TensorType output{output_.element, output_.shape, std::move(strides_bytes)};
  check_type(output);
  check_no_self_overlap(smallest_layout(output));
  for (size_t axis = 0; axis < output.shape.size(); ++axis)
    if (!output.shape[axis].is_constant() && (*output.strides_bytes)[axis] == 0 &&
        element_count(output.shape) != 0)
      fail(Fault::input, "into: axis ", axis,
           " has a zero stride, so the destination would overlap "
           "itself for any extent above 1");
  output_ = std::move(output);
  return *this;
}

int Request::symbol_count() const { return core::symbol_count(symbols_of(input_.shape)); }

} // namespace reaxis::core

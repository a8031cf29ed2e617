#include "runtime/core/request/request.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/request/step_check.h"
#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <utility>

namespace reaxis::core {
namespace {

/// `type` with every symbol at 1, and so each axis whose stride the call gives. What is wrong with
/// that is wrong with any tensor of the type that is not empty.
Layout smallest_layout(TensorType type) {
  SymbolValues ones;
  ones.fill(1);
  for (size_t axis = 0; type.strides_bytes && axis < type.shape.size(); ++axis)
    if ((*type.strides_bytes)[axis] == call_stride && type.shape[axis].factor > 0)
      type.shape[axis] = 1;
  return {type, ones, ones};
}

void check_type(const TensorType &type) {
  if (type.element.bytes < 1)
    fail(Fault::type, "an element cannot have ", type.element.bytes, " bytes");
  if (type.strides_bytes && type.strides_bytes->size() != type.shape.size())
    fail(Fault::input, type.strides_bytes->size(), " strides are given for rank ",
         type.shape.size());
  if (type.strides_bytes && type.element.is_half_byte())
    fail(Fault::input, "a tensor of ", to_string(type.element),
         " is dense, and takes no strides; use slice or permute");
  if (type.call_stride_count() > 0)
    check_type({type.element, type.shape});
  byte_range(smallest_layout(type));
}

/// With `$` or a list, a scale is a Combine.
Step with_plain_scale(Step step) {
  const Combine *combine = as<Combine>(step);
  if (combine && combine->op == Combine::Op::scale && combine->values.is_scalar() &&
      combine->values.list.size() == 1)
    return Scale{combine->values.list.front()};
  return step;
}

} // namespace

Request::Request(TensorType input, std::span<const Step> steps) {
  check_type(input);
  const uint64_t symbols = symbols_of(input.shape);
  if (std::countr_one(symbols) != core::symbol_count(symbols))
    fail(Fault::input, "the shape [", join(input.shape), "] skips the symbol ?",
         std::countr_one(symbols));
  symbols_ = Symbols(core::symbol_count(symbols));
  types_ = {input, {input.element, input.shape}};
  for (const Step &step : steps)
    append(step);
}

Request &Request::append(Step step) {
  step = with_plain_scale(std::move(step));
  TensorType result{output().element, output().shape};
  const Cast *cast = as<Cast>(step);
  if (cast && cast->to == result.element && !has_waiting_scale(*this))
    return *this;
  Symbols symbols = symbols_;
  try {
    check_step(step, result, symbols);
  } catch (const Error &error) {
    // A size that overflows does not know its step.
    if (!as<Cut>(step) || !std::string_view(error.what()).ends_with(overflow_text))
      throw;
    fail(error.fault(), name_of(step), ": ", error.what());
  }
  if (as<Conjugate>(step) && !result.element.is_complex())
    return *this;
  if (output().strides_bytes)
    fail(Fault::input, to_string(step), " follows 'into', which must come last");
  if (core::symbol_count(symbols_of(result.shape)) > symbols.count())
    fail(Fault::input, to_string(step), ": the request has no such '?'");
  check_operand_shapes(*this, step);
  push(std::move(step), std::move(result));
  symbols_ = std::move(symbols);
  return *this;
}

void Request::push(Step step, TensorType result) {
  const auto is_clip = [](const Step &other) { return as<Clip>(other) != nullptr; };
  if (steps_.size() + std::ranges::count_if(steps_, is_clip) + is_clip(step) >= max_steps)
    fail(Fault::input, "the request has more than the limit of ", max_steps, " steps");
  try {
    check_type(result);
  } catch (const Error &error) {
    fail(error.fault(), name_of(step), ": ", error.what());
  }
  steps_.push_back(std::move(step));
  types_.back() = result;
  types_.push_back(std::move(result));
}

Request Request::reading(const std::optional<Strides> &src_strides_bytes) const {
  Request request = *this;
  request.types_.back().strides_bytes.reset();
  request.types_.front().strides_bytes = src_strides_bytes;
  check_type(request.input());
  return request;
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

} // namespace reaxis::core

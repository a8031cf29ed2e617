// The inverse and the adjoint of a Request. On a pure movement they are the same.

#include "runtime/core/error.h"
#include "runtime/core/overloaded.h"
#include "runtime/core/request.h"

namespace reaxis::core {
namespace {

/// The type that each step of `request` receives.
std::vector<TensorType> operand_types(const Request &request) {
  std::vector<TensorType> operands;
  TensorType type = request.input();
  for (const Step &step : request.steps()) {
    operands.push_back(type);
    match(
        step,
        [&](const Permute &permute) {
          for (size_t axis = 0; axis < permute.axes.size(); ++axis)
            type.shape[axis] = operands.back().shape[permute.axes[axis]];
        },
        [&](const Reshape &reshape) { type.shape = reshape.shape; },
        [&](const Cast &cast) { type.element = cast.to; }, [](const auto &) {});
  }
  return operands;
}

Request run_backwards(const Request &request, const std::optional<Strides> &src_strides_bytes) {
  TensorType input = request.output();
  if (src_strides_bytes)
    input.strides_bytes = src_strides_bytes;
  Request backwards(std::move(input));
  const std::vector<TensorType> operands = operand_types(request);
  for (size_t index = operands.size(); index-- > 0;) {
    match(
        request.steps()[index],
        [&](const Permute &permute) {
          std::vector<int64_t> axes(permute.axes.size());
          for (size_t axis = 0; axis < axes.size(); ++axis)
            axes[permute.axes[axis]] = static_cast<int64_t>(axis);
          backwards.permute(axes);
        },
        [&](const Flip &flip) {
          backwards.flip(std::vector<int64_t>(flip.axes.begin(), flip.axes.end()));
        },
        [&](const Reshape &) { backwards.reshape(operands[index].shape); },
        [&](const Cast &) { backwards.cast(operands[index].element); },
        [&](const Scale &scale) { backwards.scale(std::conj(scale.factor)); },
        [&](const Conjugate &) { backwards.conjugate(); });
  }
  return backwards;
}

void check_differentiable(ElementType type) {
  if (!type.is_float() && !type.is_complex())
    fail(Fault::type, "adjoint: ", to_string(type),
         " has no gradient; only float and complex types do, not integer, bool or opaque ones");
}

} // namespace

Request inverse(const Request &request, const std::optional<Strides> &src_strides_bytes) {
  for (const Step &step : request.steps())
    if (!std::holds_alternative<Permute>(step) && !std::holds_alternative<Flip>(step) &&
        !std::holds_alternative<Reshape>(step))
      fail(Fault::input, "inverse: ", to_string(step),
           " is arithmetic, and only a pure movement has an inverse; for a gradient use the "
           "adjoint");
  return run_backwards(request, src_strides_bytes);
}

Request adjoint(const Request &request, const std::optional<Strides> &src_strides_bytes) {
  check_differentiable(request.input().element);
  for (const Step &step : request.steps())
    if (const auto *cast = std::get_if<Cast>(&step))
      check_differentiable(cast->to);
  return run_backwards(request, src_strides_bytes);
}

} // namespace reaxis::core

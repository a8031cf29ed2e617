// The inverse and the adjoint of a Request. On a pure movement they are the same.

#include "runtime/core/request/request.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"

namespace reaxis::core {
namespace {

Step reverse(const Step &step, const TensorType &operand) {
  return match(
      step,
      [](const Permute &permute) -> Step {
        Permute back = permute;
        for (size_t axis = 0; axis < back.axes.size(); ++axis)
          back.axes[permute.axes[axis]] = static_cast<int64_t>(axis);
        return back;
      },
      [](const Flip &flip) -> Step { return flip; },
      [&](const Reshape &) -> Step { return Reshape{operand.shape}; },
      [&](const Cast &) -> Step { return Cast{operand.element}; },
      [](const Scale &scale) -> Step { return Scale{std::conj(scale.factor)}; },
      [](const Conjugate &conjugate) -> Step { return conjugate; });
}

Request run_backwards(const Request &request, const std::optional<Strides> &src_strides_bytes) {
  TensorType input = request.output();
  if (src_strides_bytes)
    input.strides_bytes = src_strides_bytes;
  Request backwards(std::move(input));
  for (size_t index = request.steps().size(); index-- > 0;)
    backwards.append(reverse(request.steps()[index], request.operand_of(index)));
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
    if (is_arithmetic(step))
      fail(Fault::input, "inverse: ", to_string(step),
           " is arithmetic, and only a pure movement has an inverse; for a gradient use the "
           "adjoint");
  return run_backwards(request, src_strides_bytes);
}

Request adjoint(const Request &request, const std::optional<Strides> &src_strides_bytes) {
  check_differentiable(request.input().element);
  for (size_t index = 0; index < request.steps().size(); ++index)
    check_differentiable(request.result_of(index).element);
  return run_backwards(request, src_strides_bytes);
}

} // namespace reaxis::core

#include "runtime/core/request/operands.h"

#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

namespace reaxis::core {
namespace {

Shape shape_of(const Values &values, const Shape &tensor) {
  Shape shape;
  for (const int64_t axis : values.axes)
    shape.push_back(tensor[axis]);
  return shape;
}

} // namespace

std::vector<const Values *> values_of(const Step &step) {
  if (const Combine *combine = as<Combine>(step))
    return {&combine->values};
  if (const Clip *clip = as<Clip>(step))
    return {&clip->low, &clip->high};
  return {};
}

std::vector<Operand> list_operands(const Request &request) {
  std::vector<Operand> operands;
  for (const ResolvedStep &resolved : resolve_waiting_scales(request)) {
    for (const Values *values : values_of(resolved.step)) {
      if (values->name.empty())
        continue;
      const TensorType type{compute_type(resolved.input),
                            shape_of(*values, request.input_of(resolved.index).shape)};
      const auto known = std::ranges::find(operands, values->name, &Operand::name);
      if (known == operands.end())
        operands.push_back({values->name, type});
      else if (known->type != type)
        fail(Fault::type, "the operand $", values->name, " would be both ", to_string(known->type),
             " and ", to_string(type), "; use two names");
    }
  }
  if (operands.size() > max_named_operands)
    fail(Fault::input, "the request has more than the limit of ", max_named_operands, " operands");
  return operands;
}

void check_operand_shapes(const Request &request, const Step &step) {
  for (const Values *values : values_of(step)) {
    const Shape shape = shape_of(*values, request.output().shape);
    for (size_t index = 0; !values->name.empty() && index < request.steps().size(); ++index)
      for (const Values *other : values_of(request.steps()[index]))
        if (const Shape known = shape_of(*other, request.input_of(index).shape);
            other->name == values->name && known != shape)
          fail(Fault::input, name_of(step), ": the operand $", values->name, " has the shape [",
               join(known), "] in an earlier step, and [", join(shape), "] here; use two names");
  }
}

} // namespace reaxis::core

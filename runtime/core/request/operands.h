// The arrays that each call gives for the `$` names of a Request.

#pragma once

#include "runtime/core/request/request.h"

namespace reaxis::core {

inline constexpr size_t max_named_operands = 64;

struct Operand {
  std::string name;
  TensorType type; ///< Dense, and of the compute type of its steps.
};

/// In the order in which the steps first name them. Throws if one would need two types.
std::vector<Operand> list_operands(const Request &request);

/// The Values that `step` takes.
std::vector<const Values *> values_of(const Step &step);

/// Throws if `step`, after those of `request`, would give an operand a second shape.
void check_operand_shapes(const Request &request, const Step &step);

} // namespace reaxis::core

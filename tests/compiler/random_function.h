// Seeded random functions on tensors, each with an evaluation that shares no code with the product.

#pragma once

#include "tests/compiler/dense_tensor.h"
#include "tests/support/random.h"

#include <functional>

namespace reaxis::test {

using Tensors = std::vector<DenseTensor>;

/// Every such function is a linear map plus a constant.
struct RandomFunction {
  /// A module whose function `@f` takes an index, which must be 1, and then the inputs.
  std::string text;
  /// Of every input and result.
  Type element;
  std::vector<Numbers> input_shapes;
  /// The extents that the types of the inputs leave open, in order.
  Numbers dynamic_extents;
  std::function<Tensors(const Tensors &)> evaluate;
};

enum class Ops {
  differentiable, ///< Those that `reaxis-adjoint` takes after `reaxis-import`, on exact numbers.
  all,            ///< Also slices, updates, loops, branches and calls, on any type.
};

RandomFunction random_function(Random &random, Ops ops);

/// Small whole numbers that `element` holds.
DenseTensor random_tensor(Random &random, const Type &element, const Numbers &shape);

} // namespace reaxis::test

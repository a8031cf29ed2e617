// Arithmetic steps as the operations of an Epilogue.

#pragma once

#include "runtime/core/request/steps.h"

namespace reaxis::core {

struct Operation {
  ElementOp op;
  std::complex<double> factor;    ///< If it is binary, and has no operand.
  const Values *values = nullptr; ///< If it has one. They belong to the step.
};

/// What `step` does to elements of the type `input`.
std::vector<Operation> operations_of(const Arithmetic &step, ElementType input);

/// A scale casts its own product back, so a cast to the same type after it matters only where the
/// product would otherwise enter a sum. After anything else that computes, it never does.
void drop_idle_casts(Epilogue &epilogue);

} // namespace reaxis::core

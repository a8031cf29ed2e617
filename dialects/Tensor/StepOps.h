#pragma once

#include "dialects/IR/TensorOps.h"

namespace mlir::reaxis {

/// Calls `visit` with a null op of each class that has the StepInterface.
template <typename Visit>
void forEachStepOp(Visit visit) {
  const auto visitIfStep = [&]<typename Op>(Op op) {
    if constexpr (Op::template hasTrait<StepInterface::Trait>())
      visit(op);
  };
  std::apply([&](auto... ops) { (visitIfStep(ops), ...); }, std::tuple<
#define GET_OP_LIST
#include "dialects/IR/TensorOps.cpp.inc"
                                                                >());
}

} // namespace mlir::reaxis

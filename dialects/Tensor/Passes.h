// The passes of the tensor level, and its way down to buffers.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::reaxis {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialects/Tensor/Passes.h.inc"

/// Lets `one-shot-bufferize` lower the tensor level to `reaxis.copy`.
void registerBufferisationModels(DialectRegistry &registry);

} // namespace mlir::reaxis

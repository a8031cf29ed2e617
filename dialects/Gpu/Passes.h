// The passes that take a `reaxis.copy` with a GPU's schedule down to the NVVM dialect, in the order
// in which they run.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::reaxis {

inline constexpr StringLiteral gpuModuleName = "reaxis_kernels";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialects/Gpu/Passes.h.inc"

} // namespace mlir::reaxis

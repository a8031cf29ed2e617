// The passes that take a scheduled `reaxis.copy` down to the LLVM dialect, in the order in which
// they run.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::reaxis {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialects/Buffer/Passes.h.inc"

} // namespace mlir::reaxis

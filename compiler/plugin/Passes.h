// The passes that need more than the dialect, and the pipelines that join all of them up.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::reaxis {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/plugin/Passes.h.inc"

/// Adds every `reaxis-*` pass and pipeline to MLIR's global registry. The pipelines name upstream's
/// passes, which must be registered by the time that one is used.
void registerAllPasses();

} // namespace mlir::reaxis

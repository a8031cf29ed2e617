#pragma once

#include "dialects/IR/Dialect.h"
#include "runtime/core/kernel/schedule.h"
#include "runtime/core/kernel/target.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "dialects/IR/BufferOps.h.inc"

namespace mlir::reaxis {

namespace core = ::reaxis::core;

/// The attribute, usually of a module, that holds the text of the Target for the ops inside.
inline constexpr StringLiteral targetAttrName = "reaxis.target";

/// The Target of the nearest op around `op` that names one, or else baseline x86-64.
FailureOr<core::Target> lookupTarget(Operation *op);
/// Whether that is meant to be a GPU. It reports no error.
bool isForGpu(Operation *op);

} // namespace mlir::reaxis

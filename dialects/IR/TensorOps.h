#pragma once

#include "dialects/IR/Dialect.h"
#include "runtime/core/request/request.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::reaxis {

namespace core = ::reaxis::core;

/// A number that has no arithmetic here, such as `f8E4M3FN` or `i128`, is opaque.
std::optional<core::ElementType> toElementType(Type type);
/// `type` must not be opaque. Signed integers become signless.
Type fromElementType(MLIRContext *context, core::ElementType type);

bool isSupportedTensor(Type type);
/// `memref<?xi8>`
MemRefType getBytesType(MLIRContext *context);

using TraceExtent = function_ref<core::Size(Value)>;

/// Each of these takes null too.
bool isStep(Operation *op);
bool isArithmetic(Operation *op);
inline bool isMovement(Operation *op) { return isStep(op) && !isArithmetic(op); }

/// The extents of the result of a step or a fused op, from its operands alone.
SmallVector<OpFoldResult> buildResultShape(OpBuilder &builder, Operation *op);
/// Only those that are dynamic in the result's type.
SmallVector<Value> buildResultExtents(OpBuilder &builder, Operation *op);

/// Rewrites a `tensor.dim` of such a result, so that asking for an extent keeps no op alive.
void populateResolveDimPatterns(RewritePatternSet &patterns);

} // namespace mlir::reaxis

#include "dialects/IR/StepInterface.h.inc"

#define GET_OP_CLASSES
#include "dialects/IR/TensorOps.h.inc"

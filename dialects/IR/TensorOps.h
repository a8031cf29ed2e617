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

/// A number that has no arithmetic here, such as `f8E8M0FNU` or `i128`, is opaque.
std::optional<core::ElementType> toElementType(Type type);
/// Signed integers and opaque bytes become signless. Throws if the dialect has no such type.
Type fromElementType(MLIRContext *context, core::ElementType type);

bool isSupportedTensor(Type type);
/// `memref<?xi8>`
MemRefType getBytesType(MLIRContext *context);

/// What a step's operands stand for in the request that it joins.
struct StepContext {
  const core::Shape &sourceShape;
  /// -1 if it is not known.
  function_ref<core::Size(Value)> extent;
  function_ref<core::Values(Value, ArrayRef<int64_t> axes)> values;
};

/// Each of these takes null too.
bool isStep(Operation *op);
bool isRearrangement(Operation *op);
/// Arithmetic that is the same for every element, wherever it lies.
bool isUniformArithmetic(Operation *op);

LogicalResult verifyTensorOp(Operation *op);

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

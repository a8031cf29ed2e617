// Turns tensor ops into a core::Request, on which the algebra is done, and back.

#pragma once

#include "dialects/IR/TensorOps.h"
#include "runtime/core/request/request.h"

namespace mlir::reaxis {

/// A dense type whose dynamic extents are the symbols `?0`, `?1` and so on.
core::TensorType toTensorType(ShapedType type);
/// `shape` with ShapedType::kDynamic for each extent that holds a symbol.
SmallVector<int64_t> toStaticShape(const core::Shape &shape);

/// A run of steps, each applied to the result of the one before.
class Chain {
public:
  /// Throws if `source` is beyond the limits of a request.
  explicit Chain(Value source);

  /// The chain of `step` alone, if a Request can express it.
  static std::optional<Chain> startAt(Operation *step);

  /// Throws, and changes nothing, if a Request cannot express `step` here.
  void append(Operation *step);
  bool tryAppend(Operation *step);

  const core::Request &request() const { return request_; }
  ArrayRef<Operation *> steps() const { return steps_; }
  /// The tensor that each `$` operand of the request stands for.
  ArrayRef<Value> operands() const { return operands_; }

private:
  std::optional<core::Size> traceExtent(Value extent) const;
  void record(Value tensor);

  core::Request request_;
  SmallVector<Operation *> steps_;
  SmallVector<Value> operands_;
  /// What is known in terms of the source's symbols.
  DenseMap<Value, core::Shape> shapes_;
  DenseMap<Value, core::Size> extents_;
};

/// The text of `request` without its type.
std::string stepsText(const core::Request &request);

/// What a step or a fused op does. Throws if the op is invalid, or
/// is a reshape whose extents cannot be traced to those of its source.
core::Request requestOf(Operation *op);

/// The tensors for the `$` operands of that request.
SmallVector<Value> operandsOf(Operation *op);

/// A buffer has a byte for each 4-bit element, as upstream lowers it, and a request half of one.
/// This is `request` on such buffers.
core::Request onBuffers(const core::Request &request);

/// Throws unless `values` can be a tensor of `type`.
void checkValues(Value values, const core::TensorType &type);

/// The dynamic extents of a tensor or a buffer.
SmallVector<Value> buildDynamicExtents(OpBuilder &builder, Location loc, Value shaped);

/// The value of every symbol of `request`, from those that a call gives.
SmallVector<Value> buildSymbols(OpBuilder &builder, Location loc, const core::Request &request,
                                ValueRange given);
/// The same, from the tensor or buffer that it reads.
inline SmallVector<Value> buildSymbols(OpBuilder &builder, Location loc,
                                       const core::Request &request, Value source) {
  return buildSymbols(builder, loc, request, ValueRange(buildDynamicExtents(builder, loc, source)));
}
OpFoldResult buildFormula(OpBuilder &builder, Location loc, const core::Formula &formula,
                          ValueRange symbols);

/// The value of `size` when `?i` is `symbols[i]`.
OpFoldResult buildSize(OpBuilder &builder, Location loc, core::Size size, ValueRange symbols);
SmallVector<OpFoldResult> buildShape(OpBuilder &builder, Location loc, const core::Shape &shape,
                                     ValueRange symbols);

/// Applies the steps of `request` to `source`, one op for each where one can tell its extents.
Value buildSteps(OpBuilder &builder, Location loc, const core::Request &request, Value source,
                 ValueRange symbols, ValueRange operands = {});

/// Replaces each fused op within `root` by its steps.
LogicalResult expandFused(Operation *root);

} // namespace mlir::reaxis

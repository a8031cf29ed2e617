#include "dialects/IR/TensorOps.h"

#include "dialects/IR/Chain.h"
#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/support/error.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

// Upstream's constraints name its types without their namespace.
using namespace mlir;

#include "dialects/IR/StepInterface.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/IR/TensorOps.cpp.inc"

namespace mlir::reaxis {

using Kind = core::ElementType::Kind;

void ReaxisDialect::registerTensorOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/IR/TensorOps.cpp.inc"
      >();
}

std::optional<core::ElementType> toElementType(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    const Type part = complex.getElementType();
    if (!part.isF32() && !part.isF64())
      return std::nullopt;
    return core::ElementType{Kind::complex, part.isF32() ? 8 : 16};
  }
  if (type.isSignlessInteger(1))
    return core::ElementType{Kind::boolean, 1};

  const unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (bits < 8 || bits > 128 || !llvm::isPowerOf2_32(bits))
    return std::nullopt;
  Kind kind = Kind::opaque;
  if (type.isInteger() && bits <= 64)
    kind = type.isUnsignedInteger() ? Kind::unsigned_int : Kind::signed_int;
  else if (type.isF16() || type.isF32() || type.isF64())
    kind = Kind::ieee_float;
  else if (type.isBF16())
    kind = Kind::brain_float;
  return core::ElementType{kind, bits / 8};
}

Type fromElementType(MLIRContext *context, core::ElementType type) {
  Builder builder(context);
  if (type.is_complex())
    return ComplexType::get(fromElementType(context, core::compute_type(type)));
  if (type.kind == Kind::brain_float)
    return builder.getBF16Type();
  if (type.kind == Kind::ieee_float)
    return type.bytes == 2   ? builder.getF16Type()
           : type.bytes == 4 ? builder.getF32Type()
                             : builder.getF64Type();
  if (type.kind == Kind::unsigned_int)
    return builder.getIntegerType(type.bytes * 8, /*isSigned=*/false);
  return builder.getIntegerType(type.kind == Kind::boolean ? 1 : type.bytes * 8);
}

bool isSupportedTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && toElementType(tensor.getElementType());
}

MemRefType getBytesType(MLIRContext *context) {
  return MemRefType::get({ShapedType::kDynamic}, IntegerType::get(context, 8));
}

bool isStep(Operation *op) { return isa_and_present<StepInterface>(op); }

bool isArithmetic(Operation *op) {
  return isStep(op) && is_arithmetic(cast<StepInterface>(op).toStep([](Value) { return -1; }));
}

core::Step PermuteOp::toStep(TraceExtent) { return core::Permute{getAxes().vec()}; }
core::Step FlipOp::toStep(TraceExtent) { return core::Flip{getAxes().vec()}; }
core::Step CastOp::toStep(TraceExtent) {
  return core::Cast{*toElementType(getType().getElementType())};
}
core::Step ScaleOp::toStep(TraceExtent) { return core::Scale{getFactor()}; }
core::Step ConjugateOp::toStep(TraceExtent) { return core::Conjugate{}; }

core::Step ReshapeOp::toStep(TraceExtent trace) {
  core::Reshape reshape;
  auto extent = getExtents().begin();
  for (const int64_t size : getType().getShape())
    reshape.shape.push_back(ShapedType::isDynamic(size) ? trace(*extent++) : size);
  return reshape;
}

SmallVector<OpFoldResult> buildResultShape(OpBuilder &builder, Operation *op) {
  const Location loc = op->getLoc();
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return getMixedValues(reshape.getType().getShape(), reshape.getExtents(), builder);
  if (auto fused = dyn_cast<FusedOp>(op))
    return buildShape(builder, loc, requestOf(op).output().shape,
                      buildDynamicExtents(builder, loc, fused.getSource()));
  SmallVector<OpFoldResult> shape = tensor::getMixedSizes(builder, loc, op->getOperand(0));
  if (auto permute = dyn_cast<PermuteOp>(op))
    applyPermutationToVector(shape, permute.getAxes());
  return shape;
}

SmallVector<Value> buildResultExtents(OpBuilder &builder, Operation *op) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  SmallVector<Value> extents;
  for (auto [axis, extent] : llvm::enumerate(buildResultShape(builder, op)))
    if (type.isDynamicDim(axis))
      extents.push_back(getValueOrCreateConstantIndexOp(builder, op->getLoc(), extent));
  return extents;
}

void PermuteOp::build(OpBuilder &builder, OperationState &state, Value source,
                      ArrayRef<int64_t> axes) {
  auto type = cast<RankedTensorType>(source.getType());
  build(builder, state, type.clone(applyPermutation(type.getShape(), axes)), source, axes);
}

void ReshapeOp::build(OpBuilder &builder, OperationState &state, Value source,
                      ArrayRef<OpFoldResult> shape) {
  auto [constants, extents] = decomposeMixedValues(shape);
  build(builder, state, cast<RankedTensorType>(source.getType()).clone(constants), source, extents);
}

void ScaleOp::build(OpBuilder &builder, OperationState &state, Value source,
                    std::complex<double> factor) {
  build(builder, state, source.getType(), source, builder.getF64FloatAttr(factor.real()),
        factor.imag() == 0 ? FloatAttr() : builder.getF64FloatAttr(factor.imag()));
}

std::complex<double> ScaleOp::getFactor() {
  return {getRealAttr().getValueAsDouble(),
          getImaginary() ? getImaginaryAttr().getValueAsDouble() : 0};
}

/// An op is right if the core accepts it as a request, and infers the op's own result type.
static LogicalResult verifyAsRequest(Operation *op) {
  try {
    const core::Request request = requestOf(op);
    if (request.output().strides_bytes)
      return op->emitOpError("cannot give a tensor strides; leave out 'into'");

    auto source = cast<RankedTensorType>(op->getOperand(0).getType());
    auto result = cast<RankedTensorType>(op->getResult(0).getType());
    const core::ElementType element = request.output().element;
    Type expectedElement = source.getElementType();
    if (isa<CastOp, FusedOp>(op) && !element.is_opaque())
      expectedElement = toElementType(result.getElementType()) == element
                            ? result.getElementType()
                            : fromElementType(op->getContext(), element);
    const auto expected =
        RankedTensorType::get(toStaticShape(request.output().shape), expectedElement);
    if (result != expected)
      return op->emitOpError("yields ") << expected << ", not " << result;
    return success();
  } catch (const core::Error &error) {
    return op->emitOpError("is invalid: ") << error.what();
  }
}

LogicalResult PermuteOp::verify() { return verifyAsRequest(*this); }
LogicalResult FlipOp::verify() { return verifyAsRequest(*this); }
LogicalResult CastOp::verify() { return verifyAsRequest(*this); }
LogicalResult ScaleOp::verify() { return verifyAsRequest(*this); }
LogicalResult ConjugateOp::verify() { return verifyAsRequest(*this); }
LogicalResult FusedOp::verify() { return verifyAsRequest(*this); }

LogicalResult ReshapeOp::verify() {
  const size_t dynamicCount = getType().getNumDynamicDims();
  if (getExtents().size() != dynamicCount)
    return emitOpError("needs ") << dynamicCount << " extents but is given " << getExtents().size();
  if (dynamicCount == 0 && getSource().getType().hasStaticShape())
    return verifyAsRequest(*this);
  return success();
}

LogicalResult BytesOp::verify() {
  const MemRefType type = getSource().getType();
  if (!toElementType(type.getElementType()))
    return emitOpError("does not know the size of ") << type.getElementType();
  if (type.getMemorySpace())
    return emitOpError("needs a buffer in the default memory space");
  return success();
}

} // namespace mlir::reaxis

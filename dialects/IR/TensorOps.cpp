#include "dialects/IR/TensorOps.h"

#include "dialects/IR/Chain.h"
#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/request/operands.h"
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

using TypeKind = core::ElementType::Kind;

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
    return core::ElementType{TypeKind::complex, part.isF32() ? 8 : 16};
  }
  if (type.isSignlessInteger(1))
    return core::ElementType{TypeKind::boolean, 1};

  if (type.isInteger(4))
    return core::ElementType{type.isUnsignedInteger() ? TypeKind::uint4 : TypeKind::int4};
  if (isa<Float4E2M1FNType>(type))
    return core::ElementType{TypeKind::float4_e2m1};

  const unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (bits < 8 || bits > 128 || !llvm::isPowerOf2_32(bits))
    return std::nullopt;
  TypeKind kind = TypeKind::opaque;
  if (type.isInteger() && bits <= 64)
    kind = type.isUnsignedInteger() ? TypeKind::unsigned_int : TypeKind::signed_int;
  else if (type.isF16() || type.isF32() || type.isF64())
    kind = TypeKind::ieee_float;
  else if (type.isBF16())
    kind = TypeKind::brain_float;
  else if (isa<Float8E4M3FNType, Float8E5M2Type>(type))
    kind = isa<Float8E5M2Type>(type) ? TypeKind::float8_e5m2 : TypeKind::float8_e4m3fn;
  return core::ElementType{kind, bits / 8};
}

Type fromElementType(MLIRContext *context, core::ElementType type) {
  Builder builder(context);
  if (type.bytes > 16 || !llvm::isPowerOf2_64(type.bytes))
    core::fail(core::Fault::type, "the dialect has no tensors of ", to_string(type));
  if (type.kind == TypeKind::float4_e2m1)
    return Float4E2M1FNType::get(context);
  if (type.is_half_byte())
    return type.is_signed() ? builder.getI4Type() : builder.getIntegerType(4, /*isSigned=*/false);
  if (type.kind == TypeKind::float8_e4m3fn)
    return Float8E4M3FNType::get(context);
  if (type.kind == TypeKind::float8_e5m2)
    return Float8E5M2Type::get(context);
  if (type.is_complex())
    return ComplexType::get(fromElementType(context, core::compute_type(type)));
  if (type.kind == TypeKind::brain_float)
    return builder.getBF16Type();
  if (type.kind == TypeKind::ieee_float)
    return type.bytes == 2   ? builder.getF16Type()
           : type.bytes == 4 ? builder.getF32Type()
                             : builder.getF64Type();
  if (type.kind == TypeKind::unsigned_int)
    return builder.getIntegerType(type.bytes * 8, /*isSigned=*/false);
  return builder.getIntegerType(type.kind == TypeKind::boolean ? 1 : type.bytes * 8);
}

bool isSupportedTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && toElementType(tensor.getElementType());
}

MemRefType getBytesType(MLIRContext *context) {
  return MemRefType::get({ShapedType::kDynamic}, IntegerType::get(context, 8));
}

bool isStep(Operation *op) { return isa_and_present<StepInterface>(op); }

bool isRearrangement(Operation *op) { return isa_and_present<PermuteOp, FlipOp, ReshapeOp>(op); }

bool isUniformArithmetic(Operation *op) {
  return isa_and_present<CastOp, ScaleOp, ConjugateOp, RoundOp>(op);
}

SmallVector<OpFoldResult> buildResultShape(OpBuilder &builder, Operation *op) {
  const Location loc = op->getLoc();
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return getMixedValues(reshape.getType().getShape(), reshape.getExtents(), builder);
  if (!isRearrangement(op) && !isUniformArithmetic(op)) {
    const core::Request request = requestOf(op);
    return buildShape(builder, loc, request.output().shape,
                      buildSymbols(builder, loc, request, op->getOperand(0)));
  }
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

static void checkFused(FusedOp fused, const core::Request &request) {
  for (size_t index = 0; index < request.steps().size(); ++index)
    fromElementType(fused.getContext(), request.result_of(index).element);
  const std::vector<core::Operand> operands = core::list_operands(request);
  if (operands.size() != fused.getValues().size())
    core::fail(core::Fault::input, "the steps name ", operands.size(), " operands, but ",
               fused.getValues().size(), " are given");
  for (auto [operand, value] : llvm::zip(operands, fused.getValues()))
    checkValues(value, operand.type);
}

/// An op is right if the core accepts it as a request, and infers the op's own result type.
static LogicalResult verifyAsRequest(Operation *op) {
  try {
    const core::Request request = requestOf(op);
    if (request.output().strides_bytes)
      return op->emitOpError("cannot give a tensor strides; leave out 'into'");
    if (auto fused = dyn_cast<FusedOp>(op))
      checkFused(fused, request);

    auto source = cast<RankedTensorType>(op->getOperand(0).getType());
    auto result = cast<RankedTensorType>(op->getResult(0).getType());
    const core::ElementType element = request.output().element;
    const bool bitcasts = llvm::any_of(
        request.steps(), [](const core::Step &step) { return core::as<core::Bitcast>(step); });
    Type expectedElement = source.getElementType();
    if (bitcasts || (isa<CastOp, FusedOp>(op) && !element.is_opaque()))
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

LogicalResult verifyTensorOp(Operation *op) {
  auto reshape = dyn_cast<ReshapeOp>(op);
  if (!reshape)
    return verifyAsRequest(op);
  const size_t dynamicCount = reshape.getType().getNumDynamicDims();
  if (reshape.getExtents().size() != dynamicCount)
    return op->emitOpError("needs ")
           << dynamicCount << " extents but is given " << reshape.getExtents().size();
  if (dynamicCount == 0 && reshape.getSource().getType().hasStaticShape())
    return verifyAsRequest(op);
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

// The tensor level's models of BufferizableOpInterface.
//
//     %y = reaxis.permute %x [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
//
// becomes
//
//     %y = memref.alloc() : memref<4x3xf32>
//     %src = reaxis.bytes %x : memref<3x4xf32>
//     %dst = reaxis.bytes %y : memref<4x3xf32>
//     reaxis.copy "bytes4 [4:4:12, 3:16:4]" from %src[%c0] to %dst[%c0]

#include "dialects/IR/BufferOps.h"
#include "dialects/Tensor/Buffers.h"
#include "dialects/Tensor/Passes.h"
#include "dialects/Tensor/StepOps.h"
#include "runtime/core/support/error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::reaxis {
namespace {

using namespace bufferization;

MemRefType denseBufferType(Type type) {
  auto shaped = cast<ShapedType>(type);
  return MemRefType::get(shaped.getShape(), shaped.getElementType());
}

/// Whether `buffer` has the identity layout, in the default memory space.
bool isDense(Value buffer) { return buffer.getType() == denseBufferType(buffer.getType()); }

FailureOr<Value> copyToDense(OpBuilder &builder, Location loc, Value buffer,
                             const BufferizationOptions &options) {
  FailureOr<Value> dense = options.createAlloc(builder, loc, denseBufferType(buffer.getType()),
                                               buildDynamicExtents(builder, loc, buffer));
  if (failed(dense) || failed(options.createMemCpy(builder, loc, buffer, *dense)))
    return failure();
  return dense;
}

FailureOr<Value> getDenseBuffer(RewriterBase &rewriter, Value tensor,
                                const BufferizationOptions &options, BufferizationState &state) {
  const FailureOr<Value> buffer = getBuffer(rewriter, tensor, options, state);
  return succeeded(buffer) && !isDense(*buffer)
             ? copyToDense(rewriter, tensor.getLoc(), *buffer, options)
             : buffer;
}

LogicalResult bufferiseToCopies(Operation *op, RewriterBase &rewriter,
                                const BufferizationOptions &options, BufferizationState &state) {
  const Location loc = op->getLoc();
  FailureOr<Value> source = getBuffer(rewriter, op->getOperand(0), options, state);
  std::optional<core::Strides> stridesBytes;
  if (succeeded(source) && !isDense(*source)) {
    stridesBytes = constantStridesBytes(cast<MemRefType>(source->getType()));
    if (!stridesBytes)
      source = copyToDense(rewriter, loc, *source, options);
  }
  const FailureOr<Value> result = options.createAlloc(
      rewriter, loc, denseBufferType(op->getResult(0).getType()), buildResultExtents(rewriter, op));
  if (failed(source) || failed(result))
    return failure();

  try {
    SmallVector<Value> operands;
    for (const Value values : operandsOf(op)) {
      const FailureOr<Value> buffer = getDenseBuffer(rewriter, values, options, state);
      if (failed(buffer))
        return failure();
      operands.push_back(*buffer);
    }
    if (failed(buildCopies(rewriter, loc, onBuffers(requestOf(op)).reading(stridesBytes), *source,
                           *result, options, operands)))
      return failure();
  } catch (const core::Error &error) {
    return op->emitOpError(error.what());
  }
  replaceOpWithBufferizedValues(rewriter, op, *result);
  return success();
}

/// The strides of a dense buffer of `type` and `shape`, in elements.
SmallVector<OpFoldResult> buildStrides(OpBuilder &builder, Location loc, MemRefType type,
                                       ArrayRef<OpFoldResult> shape) {
  const SmallVector<int64_t> known = type.getStridesAndOffset().first;
  SmallVector<OpFoldResult> strides = getAsIndexOpFoldResult(builder.getContext(), known);
  const auto valueOf = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(builder, loc, size);
  };
  for (int64_t axis = type.getRank() - 1; axis > 0; --axis)
    if (ShapedType::isDynamic(known[axis - 1]))
      strides[axis - 1] =
          builder.createOrFold<arith::MulIOp>(loc, valueOf(shape[axis]), valueOf(strides[axis]));
  return strides;
}

// MLIR constructs a model itself, and finds its methods by their hiding the defaults.
// NOLINTBEGIN(bugprone-crtp-constructor-accessibility,bugprone-derived-method-shadowing-*)

/// Reads its source without writing it, and yields a dense buffer.
template <typename Model, typename Op>
struct ReadingModel : BufferizableOpInterface::ExternalModel<Model, Op> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &, const AnalysisState &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &, const AnalysisState &) const {
    return false;
  }
  FailureOr<BufferLikeType> getBufferType(Operation *, Value value, const BufferizationOptions &,
                                          const BufferizationState &, SmallVector<Value> &) const {
    return cast<BufferLikeType>(denseBufferType(value.getType()));
  }
};

template <typename Op>
struct CopyModel : ReadingModel<CopyModel<Op>, Op> {
  bool bufferizesToAllocation(Operation *, Value) const { return true; }
  AliasingValueList getAliasingValues(Operation *, OpOperand &, const AnalysisState &) const {
    return {};
  }
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options, BufferizationState &state) const {
    return bufferiseToCopies(op, rewriter, options, state);
  }
};

/// Views the source, or a dense copy of it if it has a layout.
struct ReshapeModel : ReadingModel<ReshapeModel, ReshapeOp> {
  AliasingValueList getAliasingValues(Operation *op, OpOperand &, const AnalysisState &) const {
    return {{op->getOpResult(0), BufferRelation::Unknown, /*isDefinite=*/false}};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options, BufferizationState &state) const {
    const Location loc = op->getLoc();
    const FailureOr<Value> source = getDenseBuffer(rewriter, op->getOperand(0), options, state);
    if (failed(source))
      return failure();

    const MemRefType type = denseBufferType(op->getResult(0).getType());
    const SmallVector<OpFoldResult> shape = buildResultShape(rewriter, op);
    replaceOpWithNewBufferizedOp<memref::ReinterpretCastOp>(
        rewriter, op, type, *source, rewriter.getIndexAttr(0), shape,
        buildStrides(rewriter, loc, type, shape));
    return success();
  }
};

// NOLINTEND(bugprone-crtp-constructor-accessibility,bugprone-derived-method-shadowing-*)

} // namespace

std::optional<core::Strides> constantStridesBytes(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (type.getMemorySpace() || failed(type.getStridesAndOffset(strides, offset)))
    return std::nullopt;
  core::Strides bytes;
  for (const int64_t stride : strides)
    if (stride < 0 || llvm::MulOverflow(stride, toElementType(type.getElementType())->bytes,
                                        bytes.emplace_back()))
      return std::nullopt;
  return bytes;
}

void registerBufferisationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, ReaxisDialect *) {
    context->loadDialect<memref::MemRefDialect, scf::SCFDialect>();
    forEachStepOp([&]<typename Op>(Op) {
      using Model = std::conditional_t<std::is_same_v<Op, ReshapeOp>, ReshapeModel, CopyModel<Op>>;
      Op::template attachInterface<Model>(*context);
    });
    FusedOp::attachInterface<CopyModel<FusedOp>>(*context);
  });
}

} // namespace mlir::reaxis

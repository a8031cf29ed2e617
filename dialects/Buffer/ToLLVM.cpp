// reaxis-to-llvm: everything that a kernel holds becomes the LLVM dialect, in one conversion.

#include "dialects/Buffer/ToLLVM.h"

#include "dialects/Buffer/Addressing.h"
#include "dialects/Buffer/Passes.h"
#include "dialects/IR/BufferOps.h"
#include "dialects/IR/TensorOps.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_TOLLVMPASS
#include "dialects/Buffer/Passes.h.inc"

namespace {

struct LowerFence : ConvertOpToLLVMPattern<FenceOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult matchAndRewrite(FenceOp op, OpAdaptor,
                                ConversionPatternRewriter &rewriter) const override {
    const FailureOr<core::Target> target = lookupTarget(op);
    if (failed(target))
      return failure();
    if (target->is_aarch64())
      rewriter.replaceOpWithNewOp<LLVM::FenceOp>(op, LLVM::AtomicOrdering::release);
    else
      rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
          op, rewriter.getStringAttr("llvm.x86.sse.sfence"), ValueRange());
    return success();
  }
};

struct LowerBytes : ConvertOpToLLVMPattern<BytesOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult matchAndRewrite(BytesOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    const Location loc = op.getLoc();
    const MemRefType type = op.getSource().getType();
    const auto constant = [&](int64_t value) {
      return createIndexAttrConstant(rewriter, loc, getIndexType(), value);
    };
    MemRefDescriptor source(adaptor.getSource());

    // One more than the offset of the last element, or nothing if there is none.
    Value span = constant(1);
    Value count = constant(1);
    for (int64_t axis = 0; axis < type.getRank(); ++axis) {
      const Value extent = source.size(rewriter, loc, axis);
      const Value last = LLVM::SubOp::create(rewriter, loc, extent, constant(1));
      span = LLVM::AddOp::create(
          rewriter, loc, span,
          LLVM::MulOp::create(rewriter, loc, last, source.stride(rewriter, loc, axis)));
      count = LLVM::MulOp::create(rewriter, loc, count, extent);
    }
    const Value empty =
        LLVM::ICmpOp::create(rewriter, loc, LLVM::ICmpPredicate::eq, count, constant(0));
    const Value size = LLVM::MulOp::create(
        rewriter, loc, LLVM::SelectOp::create(rewriter, loc, empty, count, span),
        constant(toElementType(type.getElementType())->bytes));

    rewriter.replaceOp(
        op, {createMemRefDescriptor(loc, op.getType(), source.allocatedPtr(rewriter, loc),
                                    source.bufferPtr(rewriter, loc, *getTypeConverter(), type),
                                    size, constant(1), rewriter)});
    return success();
  }
};

struct ToLLVMPass : impl::ToLLVMPassBase<ToLLVMPass> {
  void runOnOperation() override {
    LLVMTypeConverter converter(&getContext());
    LLVMConversionTarget target(getContext());
    if (failed(
            convertKernelOps(getOperation(), converter, RewritePatternSet(&getContext()), target)))
      signalPassFailure();
  }
};

} // namespace

LogicalResult convertKernelOps(Operation *root, LLVMTypeConverter &converter,
                               RewritePatternSet patterns, ConversionTarget &target) {
  lowerByteAccesses(root, converter);
  patterns.add<LowerBytes, LowerFence>(converter);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);

  target.addIllegalOp<BytesOp, CopyOp, FenceOp>();
  // Folding would merge shuffles that were chosen one by one, and both it and rollback cost time.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.allowPatternRollback = false;
  if (failed(applyPartialConversion(root, target, std::move(patterns), config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

} // namespace mlir::reaxis

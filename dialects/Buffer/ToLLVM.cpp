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

struct LowerLookUp : ConvertOpToLLVMPattern<LookUpOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult matchAndRewrite(LookUpOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    const FailureOr<core::Target> target = lookupTarget(op);
    if (failed(target))
      return failure();
    if (!target->looks_up_bytes())
      return op.emitOpError("needs SSSE3 or NEON");
    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    rewriter.replaceOp(op, lookUp(builder, adaptor.getTable(), adaptor.getCodes(), *target));
    return success();
  }

  static Value lookUp(ImplicitLocOpBuilder &builder, Value table, Value codes,
                      const core::Target &target) {
    const auto count = static_cast<int32_t>(cast<VectorType>(codes.getType()).getNumElements());
    const auto shuffle = [&](Value left, Value right, auto lanes) -> Value {
      return LLVM::ShuffleVectorOp::create(builder, left, right, llvm::to_vector(lanes));
    };
    if (count > std::min<int64_t>(target.vector_bytes(), 32)) {
      const Value low = lookUp(builder, table, shuffle(codes, codes, llvm::seq(count / 2)), target);
      const Value high =
          lookUp(builder, table, shuffle(codes, codes, llvm::seq(count / 2, count)), target);
      return shuffle(low, high, llvm::seq(count));
    }
    const char *name =
        target.is_aarch64() ? "llvm.aarch64.neon.tbl1" : "llvm.x86.ssse3.pshuf.b.128";
    if (count == 32) {
      name = "llvm.x86.avx2.pshuf.b";
      table = shuffle(table, table, llvm::seq(count));
    }
    return LLVM::CallIntrinsicOp::create(builder, codes.getType(), builder.getStringAttr(name),
                                         ValueRange{table, codes})
        .getResult(0);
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
  patterns.add<LowerBytes, LowerFence, LowerLookUp>(converter);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);

  target.addIllegalOp<BytesOp, CopyOp, FenceOp, LookUpOp>();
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

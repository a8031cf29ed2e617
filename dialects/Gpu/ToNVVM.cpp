#include "dialects/Buffer/ToLLVM.h"
#include "dialects/Gpu/Passes.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_TONVVMPASS
#include "dialects/Gpu/Passes.h.inc"

namespace {

struct ToNVVMPass : impl::ToNVVMPassBase<ToNVVMPass> {
  void runOnOperation() override {
    for (const gpu::GPUModuleOp kernels : getOperation().getOps<gpu::GPUModuleOp>()) {
      LLVMTypeConverter converter(&getContext());
      configureGpuToNVVMTypeConverter(converter);
      RewritePatternSet patterns(&getContext());
      populateGpuToNVVMConversionPatterns(converter, patterns);
      LLVMConversionTarget target(getContext());
      configureGpuToNVVMConversionLegality(target);
      // That would have these call libdevice, though PTX has an instruction for each.
      target.addLegalOp<LLVM::CopySignOp, LLVM::FAbsOp, LLVM::FMAOp, LLVM::RoundEvenOp>();
      if (failed(convertKernelOps(kernels, converter, std::move(patterns), target)))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::reaxis

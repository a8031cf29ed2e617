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

/// Told the size of its blocks, ptxas spills a few registers where that lets one more block run. A
/// small block need not say, since it launches with any number of them.
void dropNeedlessBound(LLVM::LLVMFuncOp kernel) {
  constexpr int32_t alwaysFits = 256;
  const StringRef name = NVVM::NVVMDialect::getMaxntidAttrName();
  if (const auto bound = kernel->getAttrOfType<DenseI32ArrayAttr>(name);
      bound && bound[0] <= alwaysFits)
    kernel->removeAttr(name);
}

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
      kernels->walk(dropNeedlessBound);
    }
  }
};

} // namespace
} // namespace mlir::reaxis

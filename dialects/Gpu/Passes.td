#ifndef REAXIS_GPU_PASSES_TD
#define REAXIS_GPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ToGpuPass : Pass<"reaxis-to-gpu", "ModuleOp"> {
  let summary = "Makes a kernel of each scheduled copy whose target is a GPU, and launches it";
  let description = [{
    The kernels go into the `gpu.module` `@reaxis_kernels`, named after their function. A schedule
    with a fallback gives two, and a branch between their launches. The buffers must be aligned as
    the target says, by default to 16 bytes. An offset that is no constant is taken to be unaligned.
  }];
  let dependentDialects = ["arith::ArithDialect", "gpu::GPUDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect"];
}

def ToNVVMPass : Pass<"reaxis-to-nvvm", "ModuleOp"> {
  let summary = "Converts each `gpu.module` to the NVVM and LLVM dialects";
  let description = [{
    It does for those what `reaxis-to-llvm` does for a CPU's functions, and leaves the host's code alone.
  }];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

#endif // REAXIS_GPU_PASSES_TD

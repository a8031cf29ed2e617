#ifndef REAXIS_BUFFER_PASSES_TD
#define REAXIS_BUFFER_PASSES_TD

include "mlir/Pass/PassBase.td"

def TilePass : Pass<"reaxis-tile", "ModuleOp"> {
  let summary = "Applies each copy's schedule, leaving loops around copies of one tile";
  let description = [{
    Emits the loops over tasks, panels and tiles, with the tails, prefetches and staging that the
    schedule asks for. A copy with no schedule moves one element at a time.
  }];
  let dependentDialects = ["arith::ArithDialect", "func::FuncDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "vector::VectorDialect"];
}

def VectorisePass : Pass<"reaxis-vectorise", "ModuleOp"> {
  let summary = "Unrolls each copy of one tile into vector loads, shuffles and stores";
  let description = [{
    Shuffles stay within 128-bit lanes wherever they can. The arithmetic of the copy, if it has any,
    is applied to each vector just before it is stored.
  }];
  let dependentDialects = ["arith::ArithDialect", "vector::VectorDialect"];
}

def ToLLVMPass : Pass<"reaxis-to-llvm", "ModuleOp"> {
  let summary = "Converts what `reaxis-vectorise` leaves to the LLVM dialect";
  let description = [{
    Besides `reaxis.bytes` and `reaxis.fence` it converts the `arith`, `cf`, `func`, `memref`, `scf` and `vector` ops
    that kernels use. Other ops stay, for upstream's conversions.
  }];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect"];
}

#endif // REAXIS_BUFFER_PASSES_TD

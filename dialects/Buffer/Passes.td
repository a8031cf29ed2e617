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
    Shuffles stay within 128-bit lanes, or reach across whole vectors, whichever is cheaper on the
    target. Where it has masks, those serve odd lengths and gaps in the destination. The arithmetic of
    the copy comes before the shuffles if it narrows the elements, and otherwise after them.
  }];
  let dependentDialects = ["arith::ArithDialect", "LLVM::LLVMDialect", "vector::VectorDialect"];
}

def ToLLVMPass : Pass<"reaxis-to-llvm", "ModuleOp"> {
  let summary = "Converts what `reaxis-vectorise` leaves to the LLVM dialect";
  let description = [{
    Besides `reaxis.bytes`, `fence` and `look_up` it converts the `arith`, `cf`, `func`, `memref`, `scf` and `vector` ops
    that kernels use. Other ops stay, for upstream's conversions.
  }];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect"];
}

#endif // REAXIS_BUFFER_PASSES_TD

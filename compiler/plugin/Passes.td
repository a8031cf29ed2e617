#ifndef REAXIS_COMPILER_PASSES_TD
#define REAXIS_COMPILER_PASSES_TD

include "mlir/Pass/PassBase.td"

def PlanPass : Pass<"reaxis-plan", "::mlir::ModuleOp"> {
  let summary = "Gives each copy that has no schedule the planner's";
  let description = [{
    Plans for the `target` option, or else for the module's `reaxis.target`, or else for this
    machine. The choice is left in `reaxis.target` for later passes.
  }];
  let options = [
    Option<"target", "target", "std::string", [{""}], "A target, such as 'x86-64-v3 l2=524288'">,
    Option<"remarks", "remarks", "bool", "false", "Give the planner's reasons as remarks">
  ];
}

def BaselinePass : Pass<"reaxis-baseline", "::mlir::ModuleOp"> {
  let summary = "Tiles and vectorises linalg.transpose with upstream's own transformations";
  let description = [{
    A yardstick for the buffer level. `linalg.pack` and `linalg.unpack` are first lowered to
    transposes. Each transpose is tiled along the innermost axis of either side, partial tiles are
    peeled off, and each tile is vectorised. `lowering` names what becomes of `vector.transpose`:

    | `lowering` | Upstream's name |
    | --- | --- |
    | `loops` | Nothing is tiled or vectorised. |
    | `elementwise` | `VectorTransposeLowering::EltWise` |
    | `shuffle` | `VectorTransposeLowering::Shuffle1D` |
    | `shuffle16` | `VectorTransposeLowering::Shuffle16x16` |
    | `avx2` | The `x86vector` patterns for 8x8 and 4x8 `f32`, then as `shuffle` |

    A transpose of `i1` stays as loops. So does one of dynamic shape, in a function whose `scf.for`
    carries a tensor of dynamic shape.
  }];
  let options = [
    Option<"lowering", "lowering", "std::string", [{"shuffle"}], "How to lower vector.transpose">,
    Option<"tile", "tile", "int64_t", "8", "The side of a tile, in elements">
  ];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // REAXIS_COMPILER_PASSES_TD

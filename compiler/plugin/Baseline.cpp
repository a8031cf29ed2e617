#include "compiler/plugin/Passes.h"
#include "compiler/plugin/Workarounds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/X86Vector/Transforms.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_BASELINEPASS
#include "compiler/plugin/Passes.h.inc"

namespace {

using vector::VectorTransposeLowering;

constexpr int64_t maxTile = 64;

template <typename Op>
SmallVector<Op> collect(ModuleOp module) {
  SmallVector<Op> ops;
  module.walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// A vector packs elements of other widths, such as `i1`, more tightly than a buffer does.
bool hasPlainElements(linalg::TransposeOp transpose) {
  const Type type = getElementTypeOrSelf(transpose.getInput());
  return !type.isIntOrFloat() ||
         (type.getIntOrFloatBitWidth() >= 8 && llvm::isPowerOf2_32(type.getIntOrFloatBitWidth()));
}

/// Whether a loop beside `op` carries a tensor of dynamic shape. To compare two tiles,
/// bufferisation would trace their extents through each such loop, in a time that grows
/// exponentially.
bool isNearDynamicLoop(Operation *op) {
  const auto isDynamic = [](Type type) {
    return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
  };
  return op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>()
      ->walk([&](scf::ForOp loop) {
        return WalkResult(failure(llvm::any_of(loop.getResultTypes(), isDynamic)));
      })
      .wasInterrupted();
}

struct BaselinePass : impl::BaselinePassBase<BaselinePass> {
  using BaselinePassBase::BaselinePassBase;

  void runOnOperation() override {
    if (failed(checkOptions()))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    lowerPacking(rewriter);
    if (lowering == "loops")
      return;
    auto transposes = collect<linalg::TransposeOp>(getOperation());
    llvm::erase_if(transposes, [](linalg::TransposeOp transpose) {
      return !hasPlainElements(transpose) ||
             (transpose.hasDynamicShape() && isNearDynamicLoop(transpose));
    });
    for (auto transpose : transposes)
      tileAndPeel(rewriter, transpose);

    // Peeling has made the size of each tile a constant, which this moves into its type.
    OpPassManager cleanUp(ModuleOp::getOperationName());
    cleanUp.addPass(createSoundCanonicalizerPass());
    if (failed(runPipeline(cleanUp, getOperation())))
      return signalPassFailure();

    for (auto transpose : collect<linalg::TransposeOp>(getOperation())) {
      if (!hasPlainElements(transpose))
        continue;
      // On buffers the op has no folder that would do this.
      (void)memref::foldMemRefCast(transpose);
      rewriter.setInsertionPoint(transpose);
      if (auto vectorised = linalg::vectorize(rewriter, transpose); succeeded(vectorised))
        rewriter.replaceOp(transpose, vectorised->replacements);
    }
    if (failed(exposeTransposes()) || failed(lowerTransposes()))
      signalPassFailure();
  }

  LogicalResult checkOptions() {
    const Location loc = getOperation().getLoc();
    if (!llvm::is_contained({"loops", "elementwise", "shuffle", "shuffle16", "avx2"}, lowering))
      return emitError(loc) << "unknown lowering '" << lowering
                            << "' (valid: loops, elementwise, shuffle, shuffle16, avx2)";
    if (tile < 1 || tile > maxTile)
      return emitError(loc) << "a tile of " << tile.getValue() << " is out of range (valid: 1 to "
                            << maxTile << ")";
    return success();
  }

  /// An op that upstream cannot lower stays, for a later pass to report. Its short cuts for ops
  /// that only pad are wrong when outer axes are permuted.
  void lowerPacking(RewriterBase &rewriter) {
    for (auto pack : collect<linalg::PackOp>(getOperation())) {
      // Upstream would make up a zero, which it cannot do for complex or unsigned elements.
      if (!pack.getPaddingValue() && ShapedType::isStaticShape(pack.getStaticInnerTiles())) {
        rewriter.setInsertionPoint(pack);
        pack.getPaddingValueMutable().assign(
            ub::PoisonOp::create(rewriter, pack.getLoc(), pack.getSourceType().getElementType()));
      }
      (void)linalg::lowerPack(rewriter, pack, /*lowerPadLikeWithInsertSlice=*/false);
    }
    for (auto unpack : collect<linalg::UnPackOp>(getOperation()))
      (void)linalg::lowerUnPack(rewriter, unpack, /*lowerUnpadLikeWithExtractSlice=*/false);
  }

  void tileAndPeel(RewriterBase &rewriter, linalg::TransposeOp transpose) {
    // The loops of a transpose are the axes of its result.
    const ArrayRef<int64_t> axes = transpose.getPermutation();
    if (axes.empty())
      return;
    SmallVector<int64_t> sizes(axes.size(), 1);
    sizes.back() = sizes[llvm::max_element(axes) - axes.begin()] = tile;

    rewriter.setInsertionPoint(transpose);
    const FailureOr<linalg::TiledLinalgOp> tiled = linalg::tileLinalgOp(
        rewriter, transpose, linalg::LinalgTilingOptions().setTileSizes(sizes));
    if (failed(tiled))
      return;
    rewriter.replaceOp(transpose, tiled->tensorResults);
    const auto innermostFirst = llvm::map_to_vector(
        llvm::reverse(tiled->loops), [](Operation *loop) { return cast<scf::ForOp>(loop); });
    linalg::peelLoops(rewriter, innermostFirst);
  }

  /// Moves the permutation of each transfer into a `vector.transpose`.
  LogicalResult exposeTransposes() {
    RewritePatternSet patterns(&getContext());
    vector::populateVectorTransferPermutationMapLoweringPatterns(patterns);
    vector::populateCastAwayVectorLeadingOneDimPatterns(patterns);
    tensor::populateFoldTensorSubsetIntoVectorTransferPatterns(patterns);
    return applyPatternsGreedily(getOperation(), std::move(patterns));
  }

  LogicalResult lowerTransposes() {
    RewritePatternSet patterns(&getContext());
    vector::populateVectorTransposeLoweringPatterns(
        patterns, lowering == "elementwise" ? VectorTransposeLowering::EltWise
                  : lowering == "shuffle16" ? VectorTransposeLowering::Shuffle16x16
                                            : VectorTransposeLowering::Shuffle1D);
    if (lowering == "avx2") {
      namespace avx2 = x86vector::avx2;
      avx2::populateSpecializedTransposeLoweringPatterns(
          patterns, avx2::LoweringOptions().setTransposeOptions(
                        avx2::TransposeLoweringOptions().lower4x8xf32().lower8x8xf32()));
    }
    return applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};

} // namespace
} // namespace mlir::reaxis

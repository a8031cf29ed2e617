#include "compiler/plugin/Workarounds.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::reaxis {
namespace {

void separateYields(scf::YieldOp yield) {
  Operation *loop = yield->getParentOp();
  if (!isa<scf::ForOp, scf::WhileOp>(loop))
    return;
  const bufferization::BufferizationOptions options;
  const bufferization::AnalysisState analysis(options);
  DenseSet<Value> taken;
  for (OpOperand &operand : yield->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    const auto isAnothers = [&](Value origin) {
      if (origin.getDefiningOp() && loop->isProperAncestor(origin.getDefiningOp()))
        return taken.contains(origin);
      // Of what comes from outside the body, upstream copies enough for an `scf.for` only.
      auto argument = dyn_cast<BlockArgument>(origin);
      return isa<scf::WhileOp>(loop) && (!argument || argument.getOwner() != yield->getBlock() ||
                                         argument.getArgNumber() != operand.getOperandNumber());
    };
    const SetVector<Value> origins =
        analysis.findValueInReverseUseDefChain(&operand, [](Value) { return false; });
    if (llvm::any_of(origins, isAnothers)) {
      OpBuilder builder(yield);
      operand.set(bufferization::AllocTensorOp::create(builder, yield.getLoc(), type, ValueRange(),
                                                       operand.get()));
    } else {
      taken.insert_range(origins);
    }
  }
}

struct SeparateYieldsPass : PassWrapper<SeparateYieldsPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SeparateYieldsPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<bufferization::BufferizationDialect>();
  }

  void runOnOperation() override { getOperation()->walk(&separateYields); }
};

bool isContiguous(Type type) {
  auto buffer = cast<MemRefType>(type);
  return buffer.getLayout().isIdentity() ||
         (memref::isStaticShapeAndContiguousRowMajor(buffer) && buffer.getNumElements() > 0);
}

/// A `memref.copy` that is no `memcpy` would call `memrefCopy`. A `linalg.copy` becomes loops.
void avoidRunnerLibrary(memref::CopyOp copy) {
  if (llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>) &&
      !llvm::all_of(copy->getOperandTypes(), isContiguous))
    IRRewriter(copy).replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(), copy.getTarget());
}

/// `expand-strided-metadata` crashes on an axis that is split into several dynamic ones.
void spellOutStrides(memref::ExpandShapeOp expand) {
  const MemRefType type = expand.getType();
  if (type.getNumDynamicDims() == expand.getSrcType().getNumDynamicDims())
    return;
  IRRewriter rewriter(expand);
  const Location loc = expand.getLoc();
  auto source = memref::ExtractStridedMetadataOp::create(rewriter, loc, expand.getSrc());
  const auto unlessKnown = [&](int64_t known, Value value) -> OpFoldResult {
    return ShapedType::isStatic(known) ? OpFoldResult(rewriter.getIndexAttr(known)) : value;
  };

  const auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  const SmallVector<Value> extents =
      getValueOrCreateConstantIndexOp(rewriter, loc, expand.getMixedOutputShape());
  SmallVector<OpFoldResult> shape(type.getRank()), strides(type.getRank());
  for (auto [group, innermost] : llvm::zip(expand.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (const int64_t axis : llvm::reverse(group)) {
      shape[axis] = unlessKnown(type.getDimSize(axis), extents[axis]);
      strides[axis] = unlessKnown(knownStrides[axis], stride);
      stride = arith::MulIOp::create(rewriter, loc, stride, extents[axis]);
    }
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      expand, type, source.getBaseBuffer(), unlessKnown(knownOffset, source.getOffset()), shape,
      strides);
}

struct MemRefWorkaroundsPass : PassWrapper<MemRefWorkaroundsPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MemRefWorkaroundsPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<linalg::LinalgDialect>();
  }

  void runOnOperation() override {
    getOperation()->walk(&avoidRunnerLibrary);
    getOperation()->walk(&spellOutStrides);
  }
};

} // namespace

std::unique_ptr<Pass> createSoundCanonicalizerPass() {
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  // As Clang and GCC name it.
  return createCanonicalizerPass(config, {"(anonymous namespace)::ForOpTensorCastFolder",
                                          "{anonymous}::ForOpTensorCastFolder"});
}

std::unique_ptr<Pass> createSeparateYieldsPass() { return std::make_unique<SeparateYieldsPass>(); }

std::unique_ptr<Pass> createMemRefWorkaroundsPass() {
  return std::make_unique<MemRefWorkaroundsPass>();
}

} // namespace mlir::reaxis

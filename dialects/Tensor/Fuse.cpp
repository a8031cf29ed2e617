//     %a = reaxis.flip %x [0]
//     %b = reaxis.permute %a [1, 0]      ->      %b = reaxis.fused "flip(0) permute(1,0)" %x

#include "dialects/IR/Chain.h"
#include "dialects/Tensor/Passes.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_FUSEPASS
#include "dialects/Tensor/Passes.h.inc"

namespace {

/// The only user of the result of `step`, if that is a later step in its block.
Operation *nextStep(Operation *step) {
  if (!step->hasOneUse())
    return nullptr;
  Operation *user = *step->user_begin();
  return isStep(user) && user->getOperand(0) == step->getResult(0) &&
                 user->getBlock() == step->getBlock() && step->isBeforeInBlock(user)
             ? user
             : nullptr;
}

std::vector<Chain> findChains(Operation *root) {
  std::vector<Chain> chains;
  DenseSet<Operation *> taken;
  root->walk([&](Operation *first) {
    if (!isStep(first) || taken.contains(first))
      return;
    std::optional<Chain> chain = Chain::startAt(first);
    if (!chain)
      return;
    for (Operation *step = nextStep(first); step && chain->tryAppend(step); step = nextStep(step))
      taken.insert(step);
    if (chain->steps().size() > 1)
      chains.push_back(std::move(*chain));
  });
  return chains;
}

struct FusePass : impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateResolveDimPatterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    // One chain may end in an operand of another, so all are built before any is replaced.
    const std::vector<Chain> chains = findChains(getOperation());
    const auto fused = llvm::map_to_vector(chains, [&](const Chain &chain) {
      Operation *last = chain.steps().back();
      rewriter.setInsertionPoint(last);
      return FusedOp::create(rewriter, last->getLoc(), last->getResult(0).getType(),
                             stepsText(chain.request()), chain.steps().front()->getOperand(0),
                             chain.operands());
    });
    for (auto [chain, op] : llvm::zip(chains, fused)) {
      rewriter.replaceOp(chain.steps().back(), op);
      for (Operation *step : llvm::reverse(chain.steps().drop_back()))
        rewriter.eraseOp(step);
    }
  }
};

} // namespace
} // namespace mlir::reaxis

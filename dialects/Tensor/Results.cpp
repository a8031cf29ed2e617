//     func.func @f() -> (memref<4xf32>, memref<4xf32>) {
//       %t = memref.alloc() : memref<4xf32>
//       write(%t)
//       return %t, %t
//
// becomes
//
//     func.func @f(%first: memref<4xf32>, %second: memref<4xf32>) {
//       write(%first)
//       memref.copy %first, %second
//       return
//
// Upstream's pass changes the signatures and the calls. Its `hoist-static-allocs` is of no use: it
// takes each returned allocation to be returned just once.

#include "dialects/Tensor/Buffers.h"

#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {
namespace {

bool hasDynamicResult(func::FuncOp function) {
  return llvm::any_of(function.getResultTypes(), [](Type type) {
    auto buffer = dyn_cast<MemRefType>(type);
    return buffer && !buffer.hasStaticShape();
  });
}

/// Gives each result an allocation of its own, since the caller may write to it.
void separateResults(func::ReturnOp terminator) {
  ImplicitLocOpBuilder b(terminator.getLoc(), terminator);
  DenseSet<Value> returned;
  for (OpOperand &result : terminator->getOpOperands()) {
    const Value buffer = result.get();
    auto type = dyn_cast<MemRefType>(buffer.getType());
    if (!type || !type.getLayout().isIdentity() ||
        (buffer.getDefiningOp<memref::AllocOp>() && returned.insert(buffer).second))
      continue;
    result.set(memref::AllocOp::create(b, type, buildDynamicExtents(b, b.getLoc(), buffer)));
    memref::CopyOp::create(b, buffer, result.get());
  }
}

/// A caller cannot allocate a result whose shape only the callee knows. So such a callee goes on
/// returning its buffers, and if it is public, the module calls a private twin that does.
DenseSet<Operation *> setAsideDynamicCallees(ModuleOp module) {
  SymbolTable symbols(module);
  DenseSet<StringRef> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });

  DenseSet<Operation *> callees;
  DenseMap<StringRef, StringAttr> twins;
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!called.contains(function.getName()) || !hasDynamicResult(function))
      continue;
    if (function.isPublic()) {
      const StringRef name = function.getName();
      function = function.clone();
      function.setPrivate();
      twins[name] = symbols.insert(function);
    }
    for (Block &block : function.getBody())
      if (auto terminator = dyn_cast<func::ReturnOp>(block.getTerminator()))
        separateResults(terminator);
    callees.insert(function);
  }
  module.walk([&](func::CallOp call) {
    if (const StringAttr twin = twins.lookup(call.getCallee());
        twin && call->getParentOfType<ModuleOp>() == module)
      call.setCallee(twin);
  });
  return callees;
}

/// Lets the argument that `copy` fills stand in for the allocation that it is filled from.
void writeResultDirectly(memref::CopyOp copy) {
  const Value argument = copy.getTarget();
  auto allocation = copy.getSource().getDefiningOp<memref::AllocOp>();
  // With several returns, one argument could be asked to hold two live buffers.
  if (!allocation || !argument.hasOneUse() || allocation.getType() != argument.getType() ||
      !allocation.getType().hasStaticShape() || !allocation->getBlock()->isEntryBlock())
    return;
  copy.erase();
  allocation.replaceAllUsesWith(argument);
  allocation.erase();
}

struct ResultsToArgumentsPass : PassWrapper<ResultsToArgumentsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ResultsToArgumentsPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<memref::MemRefDialect>();
  }

  void runOnOperation() override {
    const DenseSet<Operation *> setAside = setAsideDynamicCallees(getOperation());
    SmallVector<memref::CopyOp> copies;
    bufferization::BufferResultsToOutParamsOpts options;
    options.modifyPublicFunctions = true;
    options.filterFn = [&](func::FuncOp *function) { return !setAside.contains(*function); };
    options.memCpyFn = [&](OpBuilder &builder, Location loc, Value from, Value to) {
      copies.push_back(memref::CopyOp::create(builder, loc, from, to));
      return success();
    };
    if (failed(bufferization::promoteBufferResultsToOutParams(getOperation(), options)))
      return signalPassFailure();

    llvm::for_each(copies, writeResultDirectly);
  }
};

} // namespace

std::unique_ptr<Pass> createResultsToArgumentsPass() {
  return std::make_unique<ResultsToArgumentsPass>();
}

} // namespace mlir::reaxis

// Reverse-mode differentiation. Every op involved is linear, so a gradient needs the shapes of the
// forward values but never their contents: the forward body is cloned onto empty tensors, asked for
// its extents, and then removed as dead code.

#include "dialects/IR/Chain.h"
#include "dialects/Tensor/Passes.h"
#include "runtime/core/support/error.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_ADJOINTPASS
#include "dialects/Tensor/Passes.h.inc"

namespace {

bool isDifferentiable(Type type) {
  if (!isSupportedTensor(type))
    return false;
  const core::ElementType element = *toElementType(getElementTypeOrSelf(type));
  return element.is_float() || element.is_complex();
}

/// The gradient of each forward value, as far as it has been summed.
class Gradients {
public:
  Gradients(OpBuilder &builder, Location loc) : b(loc, builder) {}

  void add(Value forward, Value contribution) {
    Value &sum = sums[forward];
    sum = sum ? linalg::AddOp::create(b, {sum, contribution}, emptyLike(forward)).getResult(0)
              : contribution;
  }

  /// Zeros for a value on which no result depends.
  Value total(Value forward) {
    const Value sum = sums.lookup(forward);
    return sum ? sum : zerosLike(forward);
  }

  Value zerosLike(Value forward) {
    const Type element = getElementTypeOrSelf(forward);
    Value zero;
    if (auto type = dyn_cast<ComplexType>(element)) {
      const Attribute part = b.getZeroAttr(type.getElementType());
      zero = complex::ConstantOp::create(b, type, b.getArrayAttr({part, part}));
    } else {
      zero = arith::ConstantOp::create(b, b.getZeroAttr(element));
    }
    return linalg::FillOp::create(b, zero, emptyLike(forward)).getResult(0);
  }

  /// Passes the gradient of the result of `op` on to its operands.
  LogicalResult propagate(Operation *op) {
    if (llvm::none_of(op->getResults(), [&](Value result) { return sums.contains(result); }) ||
        op->hasTrait<OpTrait::ConstantLike>())
      return success();
    if (!isStep(op) && !isa<arith::AddFOp, linalg::AddOp, tensor::CastOp>(op))
      return emitError(op->getLoc(), "reaxis-adjoint cannot differentiate ") << op->getName();
    const Value source = op->getOperand(0);
    if (!isDifferentiable(source.getType()))
      return emitError(op->getLoc()) << source.getType() << " has no gradient";

    const Value gradient = sums.lookup(op->getResult(0));
    if (isStep(op)) {
      try {
        add(source, stepBackwards(op, gradient));
      } catch (const core::Error &error) {
        return emitError(op->getLoc(), "reaxis-adjoint cannot differentiate ")
               << op->getName() << ": " << error.what();
      }
    } else if (isa<tensor::CastOp>(op)) {
      add(source, tensor::CastOp::create(b, source.getType(), gradient));
    } else {
      for (const Value term : op->getOperands().take_front(2))
        add(term, b.createOrFold<tensor::CastOp>(term.getType(), gradient));
    }
    return success();
  }

private:
  Value emptyLike(Value tensor) {
    return tensor::EmptyOp::create(b, tensor.getType(), buildDynamicExtents(b, b.getLoc(), tensor));
  }

  Value stepBackwards(Operation *step, Value gradient) {
    const Value source = step->getOperand(0);
    // A request cannot express every dynamic reshape, but the way back is always to these extents.
    if (isa<ReshapeOp>(step))
      return ReshapeOp::create(b, source.getType(), gradient,
                               buildDynamicExtents(b, b.getLoc(), source));
    const SmallVector<Value> operands = operandsOf(step);
    for (const Value values : operands)
      if (!isa<BlockArgument>(values) && !matchPattern(values, m_Constant()))
        core::fail(core::Fault::input, "its values must be a constant, or an argument that serves "
                                       "for nothing else");
    const core::Request forward = requestOf(step), backward = core::adjoint(forward);
    const SmallVector<Value> symbols = buildSymbols(b, b.getLoc(), forward, source);
    return buildSteps(b, b.getLoc(), backward, gradient, symbols, operands);
  }

  ImplicitLocOpBuilder b;
  DenseMap<Value, Value> sums;
};

/// Whether `argument` is a tensor, and more than the values of some arithmetic.
bool getsGradient(BlockArgument argument) {
  const auto isValues = [](OpOperand &use) {
    return (isStep(use.getOwner()) || isa<FusedOp>(use.getOwner())) && use.getOperandNumber() > 0;
  };
  return isa<TensorType>(argument.getType()) &&
         (argument.use_empty() || !llvm::all_of(argument.getUses(), isValues));
}

/// Adds the arguments that follow the gradients, and maps those of `forward` to stand-ins.
IRMapping mapArguments(OpBuilder &builder, func::FuncOp forward, Block &body) {
  const Location loc = forward.getLoc();
  IRMapping mapping;
  for (const BlockArgument argument : forward.getArguments())
    if (!getsGradient(argument))
      mapping.map(argument, body.addArgument(argument.getType(), loc));
  for (const BlockArgument argument : forward.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type || !getsGradient(argument))
      continue;
    SmallVector<Value> extents(type.getNumDynamicDims());
    for (Value &extent : extents)
      extent = body.addArgument(builder.getIndexType(), loc);
    mapping.map(argument, tensor::EmptyOp::create(builder, loc, type, extents));
  }
  return mapping;
}

LogicalResult checkSignature(func::FuncOp forward) {
  if (!forward.getBody().hasOneBlock())
    return forward.emitError("reaxis-adjoint needs a body of one block");
  for (const Type type : forward.getArgumentTypes())
    if (isa<TensorType>(type) && !isDifferentiable(type))
      return forward.emitError() << type << " has no gradient";
  for (const Type type : forward.getResultTypes())
    if (!isDifferentiable(type))
      return forward.emitError() << type << " has no gradient";
  return success();
}

/// Whether `op` makes a number from the elements of a tensor that is no constant.
bool readsElements(Operation *op) {
  return !isa<tensor::DimOp>(op) && op->getNumRegions() == 0 &&
         !llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
         llvm::any_of(op->getOperands(), [](Value operand) {
           return isa<TensorType>(operand.getType()) && !matchPattern(operand, m_Constant());
         });
}

/// What is left of the forward body computes extents, and the stand-ins have no elements to read.
LogicalResult checkExtents(func::FuncOp adjoint) {
  const WalkResult walk = adjoint.walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
    // These compute elements, and a gradient may be one of them.
    if (isa<tensor::GenerateOp, linalg::GenericOp>(op))
      return WalkResult::skip();
    if (!readsElements(op))
      return success();
    return emitError(op->getLoc(), "reaxis-adjoint cannot differentiate a function whose extents "
                                   "depend on the elements of a tensor");
  });
  return failure(walk.wasInterrupted());
}

LogicalResult addAdjoint(func::FuncOp forward) {
  if (failed(checkSignature(forward)))
    return failure();
  const std::string name = (forward.getName() + "_adjoint").str();
  if (SymbolTable::lookupSymbolIn(forward->getParentOp(), name))
    return forward.emitError("the module already has a symbol @") << name;

  const Location loc = forward.getLoc();
  IRRewriter rewriter(forward);
  rewriter.setInsertionPointAfter(forward);
  auto adjoint = func::FuncOp::create(rewriter, loc, name,
                                      rewriter.getFunctionType(forward.getResultTypes(), {}));
  Block &body = *adjoint.addEntryBlock();
  rewriter.setInsertionPointToStart(&body);

  IRMapping mapping = mapArguments(rewriter, forward, body);
  for (Operation &op : forward.front()) {
    if (isa<func::CallOp>(op))
      return op.emitError("reaxis-adjoint cannot differentiate a call; run --inline first");
    if (!isMemoryEffectFree(&op))
      return op.emitError("reaxis-adjoint cannot differentiate a function with side effects");
    rewriter.clone(op, mapping);
  }
  if (failed(expandFused(adjoint)))
    return failure();
  Operation *forwardReturn = body.getTerminator();
  const auto forwardOps = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));

  rewriter.setInsertionPointToEnd(&body);
  Gradients gradients(rewriter, loc);
  for (auto [result, gradient] : llvm::zip(forwardReturn->getOperands(), body.getArguments()))
    gradients.add(result, gradient);
  rewriter.eraseOp(forwardReturn);

  SmallVector<Value> inputs;
  for (const BlockArgument argument : forward.getArguments())
    if (getsGradient(argument))
      inputs.push_back(mapping.lookup(argument));
  for (Operation *op : llvm::reverse(forwardOps))
    if (!llvm::any_of(inputs, [&](Value input) { return input.getDefiningOp() == op; }) &&
        failed(gradients.propagate(op)))
      return failure();

  const auto results = llvm::map_to_vector(inputs, [&](Value in) { return gradients.total(in); });
  func::ReturnOp::create(rewriter, loc, results);
  adjoint.setType(rewriter.getFunctionType(body.getArgumentTypes(), ValueRange(results)));

  RewritePatternSet patterns(forward.getContext());
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  if (failed(applyPatternsGreedily(adjoint, std::move(patterns))))
    return failure();
  return checkExtents(adjoint);
}

struct AdjointPass : impl::AdjointPassBase<AdjointPass> {
  using AdjointPassBase::AdjointPassBase;

  void runOnOperation() override {
    SmallVector<func::FuncOp> chosen;
    for (const std::string &name : functions) {
      chosen.push_back(getOperation().lookupSymbol<func::FuncOp>(name));
      if (!chosen.back()) {
        getOperation().emitError("the module has no function @") << name;
        return signalPassFailure();
      }
    }
    if (functions.empty())
      llvm::copy_if(getOperation().getOps<func::FuncOp>(), std::back_inserter(chosen),
                    [](func::FuncOp function) { return !function.isDeclaration(); });
    for (const func::FuncOp function : chosen)
      if (failed(addAdjoint(function)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::reaxis

// Folders and canonical forms. Steps drift into the order permute, flip, arithmetic, in which
// neighbours of one kind compose.

#include "dialects/IR/Chain.h"
#include "runtime/core/request/call_values.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/support/error.h"
#include "runtime/generic/generic_kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

namespace mlir::reaxis {
namespace {

/// The op that makes the source of `step`, or null. One that comes later does not count: outside a
/// function ops may form a cycle, which a rewrite would go round for ever.
Operation *producerOf(Operation *step) {
  Operation *producer = step->getOperand(0).getDefiningOp();
  return producer && (producer->getBlock() != step->getBlock() || producer->isBeforeInBlock(step))
             ? producer
             : nullptr;
}

/// Whether the verifier takes a step that yields `type`. It holds a dynamic reshape to no limit.
bool isWithinLimits(ShapedType type) {
  try {
    const core::Request request(toTensorType(type));
    return true;
  } catch (const core::Error &) {
    return false;
  }
}

/// Whether the verifier takes such a reshape. One whose sizes differ is valid until both are known.
bool isValidReshape(ShapedType source, ShapedType result) {
  return !source.hasStaticShape() || !result.hasStaticShape() ||
         (isWithinLimits(source) && isWithinLimits(result) &&
          source.getNumElements() == result.getNumElements());
}

/// One element in each byte or more, as a kernel reads them.
std::vector<char> unpack(DenseElementsAttr constant) {
  if (constant.getElementType().isInteger(1))
    return {constant.value_begin<bool>(), constant.value_end<bool>()};
  return constant.getRawData();
}

DenseElementsAttr pack(ShapedType type, ArrayRef<char> bytes) {
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(type, SmallVector<bool>(bytes));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

std::vector<char> runOnHost(const core::Request &request, const std::vector<char> &source) {
  const core::Program program = core::normalise(onBuffers(request));
  const core::TensorType &output = request.output();
  std::vector<char> result(core::element_count(output.shape).factor * output.element.bytes);
  std::vector<char> workspaces(core::workspace_bytes(program, {}));
  core::CallValues values(program, {});
  values.src = source.data();
  values.dst = result.data();
  values.workspaces = workspaces.data();
  core::run_program(values, [&](size_t stage) {
    return ::reaxis::runtime::GenericKernel(program.stages[stage].problem);
  });
  return result;
}

/// Runs the step `op` on a constant with the generic kernel, so that folding cannot change a bit.
Attribute foldConstant(Operation *op, Attribute source) try {
  auto constant = dyn_cast_if_present<DenseIntOrFPElementsAttr>(source);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  // `arith.constant` has no signed or unsigned tensors.
  const Type element = type.getElementType();
  if (!constant || !type.hasStaticShape() || (element.isInteger() && !element.isSignlessInteger()))
    return {};
  if (type.getNumElements() == 0)
    return DenseElementsAttr::getFromRawBuffer(type, {});
  const core::Request request = requestOf(op);
  if (constant.isSplat()) {
    if (isRearrangement(op) || isa<SliceOp, RollOp, BroadcastOp, RepeatOp>(op))
      return constant.resizeSplat(type);
    if (!isUniformArithmetic(op))
      return {};
    const core::Request one({request.input().element}, request.steps());
    return pack(type, runOnHost(one, unpack(constant.resizeSplat(constant.getType().clone({1})))));
  }
  // Folding a shared constant would keep two copies of it, and a broadcast many.
  if (!op->getOperand(0).hasOneUse() || type.getNumElements() > 2 * constant.getNumElements() ||
      !operandsOf(op).empty())
    return {};
  return pack(type, runOnHost(request, unpack(constant)));
} catch (const core::Error &) {
  return {};
}

/// For a step that changes the shape, unless it does nothing.
OpFoldResult foldResizing(Operation *op, Attribute source) {
  const core::Request request = requestOf(op);
  const bool isIdle = request.output() == request.input() &&
                      op->getResult(0).getType() == op->getOperand(0).getType();
  return isIdle ? OpFoldResult(op->getOperand(0)) : foldConstant(op, source);
}

bool goesBackwards(const core::Slice &slice) {
  return llvm::any_of(slice.items, [](const core::Slice::Item &item) { return item.step < 0; });
}

/// Whether every value of `narrow` is one of `wide`.
bool widensExactly(Type narrow, Type wide) {
  return isa<Float16Type, BFloat16Type, Float32Type>(narrow) && isa<Float32Type, Float64Type>(wide);
}

/// dim(step(x), i)  ->  an extent of x, or an operand of the step
LogicalResult resolveDim(tensor::DimOp dim, PatternRewriter &rewriter) {
  Operation *producer = dim.getSource().getDefiningOp();
  const std::optional<int64_t> axis = dim.getConstantIndex();
  if (!isStep(producer) && !isa_and_present<FusedOp>(producer))
    return failure();
  if (producer->getOperand(0).getDefiningOp() != producerOf(producer))
    return rewriter.notifyMatchFailure(dim, "the step may be part of a cycle");
  if (!axis || *axis < 0 || *axis >= dim.getSource().getType().getRank())
    return rewriter.notifyMatchFailure(dim, "the axis is not a constant in range");
  const OpFoldResult extent = buildResultShape(rewriter, producer)[*axis];
  rewriter.replaceOp(dim, getValueOrCreateConstantIndexOp(rewriter, dim.getLoc(), extent));
  return success();
}

/// permute(flip(x))  ->  flip(permute(x))
LogicalResult sinkFlip(PermuteOp permute, PatternRewriter &rewriter) {
  auto flip = dyn_cast_if_present<FlipOp>(producerOf(permute));
  if (!flip || !flip->hasOneUse())
    return rewriter.notifyMatchFailure(permute, "the source is no flip, or the flip is shared");
  const SmallVector<int64_t> destinations = invertPermutationVector(permute.getAxes());
  const auto axes =
      llvm::map_to_vector(flip.getAxes(), [&](int64_t axis) { return destinations[axis]; });
  Value moved = PermuteOp::create(rewriter, permute.getLoc(), flip.getSource(), permute.getAxes());
  rewriter.replaceOpWithNewOp<FlipOp>(permute, moved.getType(), moved, axes);
  return success();
}

/// movement(arithmetic(x))  ->  arithmetic(movement(x))
template <typename Movement>
LogicalResult sinkArithmetic(Movement movement, PatternRewriter &rewriter) {
  Operation *arithmetic = producerOf(movement);
  if (!isUniformArithmetic(arithmetic) || !arithmetic->hasOneUse())
    return rewriter.notifyMatchFailure(movement, "the source is no arithmetic, or it is shared");
  const auto reapply = [&](Operation *step, Value source, Type result) {
    SmallVector<Value> operands = step->getOperands();
    operands.front() = source;
    return clone(rewriter, step, result, operands)->getResult(0);
  };
  const Value source = arithmetic->getOperand(0);
  const RankedTensorType type = movement.getType().clone(getElementTypeOrSelf(source));
  if (!isWithinLimits(type) || !isWithinLimits(movement.getType()))
    return rewriter.notifyMatchFailure(movement, "the result would not verify");
  const Value moved = reapply(movement, source, type);
  rewriter.replaceOp(movement, reapply(arithmetic, moved, movement.getType()));
  return success();
}

/// Whether the core reduces `chain` to a plain copy of consecutive bytes.
bool movesNothing(const Chain &chain) {
  return core::normalise(chain.request()).problems() ==
         core::normalise(core::Request(chain.request().input())).problems();
}

/// Movements that leave every element where it was  ->  reshape
template <typename Movement>
LogicalResult removeIdleMovement(Movement last, PatternRewriter &rewriter) {
  // Bounds the search, which is quadratic.
  constexpr size_t maxRunLength = 8;
  SmallVector<Operation *> run;
  for (Operation *op = last; isRearrangement(op) && run.size() < maxRunLength;
       op = producerOf(op)) {
    run.insert(run.begin(), op);
    const Value source = op->getOperand(0);
    std::optional<Chain> chain = Chain::startAt(op);
    if (!chain ||
        !llvm::all_of(llvm::drop_begin(run), [&](auto step) { return chain->tryAppend(step); }) ||
        !movesNothing(*chain))
      continue;
    rewriter.replaceOpWithNewOp<ReshapeOp>(last, last.getType(), source,
                                           buildResultExtents(rewriter, last));
    return success();
  }
  return rewriter.notifyMatchFailure(last, "every run that ends here moves something");
}

/// reshape(x) extents(%c4) : ... -> tensor<?xT>  ->  tensor.cast(reshape(x) : ... -> tensor<4xT>)
LogicalResult absorbConstantExtents(ReshapeOp reshape, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> shape = buildResultShape(rewriter, reshape);
  if (failed(foldDynamicIndexList(shape, /*onlyNonNegative=*/true)))
    return rewriter.notifyMatchFailure(reshape, "no extent is a constant");
  const RankedTensorType type = reshape.getType().clone(decomposeMixedValues(shape).first);
  if (!isWithinLimits(type) || !isValidReshape(reshape.getSource().getType(), type))
    return rewriter.notifyMatchFailure(reshape, "the result would not verify");
  Value narrower = ReshapeOp::create(rewriter, reshape.getLoc(), reshape.getSource(), shape);
  rewriter.replaceOpWithNewOp<tensor::CastOp>(reshape, reshape.getType(), narrower);
  return success();
}

} // namespace

OpFoldResult PermuteOp::fold(FoldAdaptor adaptor) {
  if (isIdentityPermutation(getAxes()))
    return getSource();
  if (auto first = dyn_cast_if_present<PermuteOp>(producerOf(*this))) {
    setAxes(applyPermutation(first.getAxes(), getAxes()));
    getSourceMutable().assign(first.getSource());
    return getResult();
  }
  return foldConstant(*this, adaptor.getSource());
}

OpFoldResult FlipOp::fold(FoldAdaptor adaptor) {
  auto first = dyn_cast_if_present<FlipOp>(producerOf(*this));
  SmallVector<int64_t> axes;
  for (int64_t axis = 0; axis < getType().getRank(); ++axis) {
    const bool flippedBefore = first && llvm::is_contained(first.getAxes(), axis);
    if (llvm::is_contained(getAxes(), axis) != flippedBefore && getType().getDimSize(axis) != 1)
      axes.push_back(axis);
  }
  const Value source = first ? first.getSource() : getSource();
  if (axes.empty())
    return source;
  if (!first && getAxes() == ArrayRef(axes))
    return foldConstant(*this, adaptor.getSource());
  setAxes(axes);
  getSourceMutable().assign(source);
  return getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (getSource().getType() == getType()) {
    const std::optional<Chain> chain = Chain::startAt(*this);
    // A single dynamic extent is fixed by the number of elements, unless that is always 0.
    if ((getExtents().size() <= 1 && !llvm::is_contained(getType().getShape(), 0)) ||
        (chain && chain->request().output() == chain->request().input()))
      return getSource();
  }
  if (auto first = dyn_cast_if_present<ReshapeOp>(producerOf(*this));
      first && isValidReshape(first.getSource().getType(), getType())) {
    getSourceMutable().assign(first.getSource());
    return getResult();
  }
  auto constant = dyn_cast_if_present<DenseElementsAttr>(adaptor.getSource());
  return constant && getType().hasStaticShape() ? constant.reshape(getType()) : Attribute();
}

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (getSource().getType() == getType())
    return getSource();
  if (auto first = dyn_cast_if_present<CastOp>(producerOf(*this));
      first &&
      widensExactly(getElementTypeOrSelf(first.getSource()), getElementTypeOrSelf(first))) {
    getSourceMutable().assign(first.getSource());
    return getResult();
  }
  return foldConstant(*this, adaptor.getSource());
}

OpFoldResult ScaleOp::fold(FoldAdaptor adaptor) {
  // A large integer does not survive its trip through f64.
  if (getFactor() == 1.0 && !getType().getElementType().isInteger(64))
    return getSource();
  return foldConstant(*this, adaptor.getSource());
}

OpFoldResult ConjugateOp::fold(FoldAdaptor adaptor) {
  if (!isa<ComplexType>(getType().getElementType()))
    return getSource();
  if (auto first = dyn_cast_if_present<ConjugateOp>(producerOf(*this)))
    return first.getSource();
  return foldConstant(*this, adaptor.getSource());
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  const core::Request request = requestOf(*this);
  const core::Slice &slice = *core::as<core::Slice>(request.steps().front());
  if (goesBackwards(slice))
    return foldConstant(*this, adaptor.getSource());
  // slice(pad(x))  ->  x, where it cuts off just the borders
  if (auto pad = dyn_cast_if_present<PadOp>(producerOf(*this));
      pad && pad.getSource().getType() == getType()) {
    const core::Request padding = requestOf(pad);
    if (core::as<core::Pad::Widths>(core::as<core::Pad>(padding.steps().front())->amount) &&
        core::inverse(padding).steps() == request.steps())
      return pad.getSource();
  }
  return foldResizing(*this, adaptor.getSource());
}

OpFoldResult UnsliceOp::fold(FoldAdaptor adaptor) {
  if (goesBackwards(core::as<core::Unslice>(requestOf(*this).steps().front())->slice))
    return foldConstant(*this, adaptor.getSource());
  return foldResizing(*this, adaptor.getSource());
}

OpFoldResult RollOp::fold(FoldAdaptor adaptor) {
  auto first = dyn_cast_if_present<RollOp>(producerOf(*this));
  SmallVector<int64_t> totals(getType().getRank());
  for (RollOp op : {first, *this}) {
    if (!op)
      continue;
    const core::Request request = requestOf(op);
    const core::Roll &roll = *core::as<core::Roll>(request.steps().front());
    for (auto [shift, axis] : llvm::zip(roll.shifts, roll.axes))
      if (llvm::AddOverflow(totals[axis], shift, totals[axis]) || totals[axis] == INT64_MIN)
        return {};
  }
  SmallVector<int64_t> shifts, axes;
  for (auto [axis, extent] : llvm::enumerate(getType().getShape())) {
    if (const int64_t shift = extent > 0 ? totals[axis] % extent : totals[axis]) {
      shifts.push_back(shift);
      axes.push_back(axis);
    }
  }
  const Value source = first ? first.getSource() : getSource();
  if (axes.empty())
    return source;
  if (!first && getAxes() == ArrayRef(axes) && getShifts() == ArrayRef(shifts))
    return foldConstant(*this, adaptor.getSource());
  setShifts(shifts);
  setAxes(axes);
  getSourceMutable().assign(source);
  return getResult();
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  if (auto first = dyn_cast_if_present<BitcastOp>(producerOf(*this));
      first && first.getSource().getType() == getType())
    return first.getSource();
  return foldResizing(*this, adaptor.getSource());
}

OpFoldResult RoundOp::fold(FoldAdaptor adaptor) {
  if (isa_and_present<RoundOp>(producerOf(*this)))
    return getSource();
  return foldConstant(*this, adaptor.getSource());
}

OpFoldResult PadOp::fold(FoldAdaptor adaptor) { return foldResizing(*this, adaptor.getSource()); }
OpFoldResult PadToOp::fold(FoldAdaptor adaptor) { return foldResizing(*this, adaptor.getSource()); }
OpFoldResult UnpadOp::fold(FoldAdaptor adaptor) { return foldResizing(*this, adaptor.getSource()); }
OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  return foldResizing(*this, adaptor.getSource());
}
OpFoldResult RepeatOp::fold(FoldAdaptor adaptor) {
  return foldResizing(*this, adaptor.getSource());
}
OpFoldResult SumOp::fold(FoldAdaptor adaptor) { return foldResizing(*this, adaptor.getSource()); }
OpFoldResult MultiplyOp::fold(FoldAdaptor adaptor) {
  return foldConstant(*this, adaptor.getSource());
}
OpFoldResult DivideOp::fold(FoldAdaptor adaptor) {
  return foldConstant(*this, adaptor.getSource());
}
OpFoldResult OffsetOp::fold(FoldAdaptor adaptor) {
  return foldConstant(*this, adaptor.getSource());
}
OpFoldResult SubtractOp::fold(FoldAdaptor adaptor) {
  return foldConstant(*this, adaptor.getSource());
}
OpFoldResult ClipOp::fold(FoldAdaptor adaptor) { return foldConstant(*this, adaptor.getSource()); }

void populateResolveDimPatterns(RewritePatternSet &patterns) { patterns.add(resolveDim); }

void ReaxisDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  populateResolveDimPatterns(patterns);
  patterns.add(sinkFlip);
  patterns.add(sinkArithmetic<PermuteOp>);
  patterns.add(sinkArithmetic<FlipOp>);
  patterns.add(sinkArithmetic<ReshapeOp>);
  patterns.add(removeIdleMovement<PermuteOp>);
  patterns.add(removeIdleMovement<FlipOp>);
  patterns.add(absorbConstantExtents);
}

Operation *ReaxisDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                              Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

} // namespace mlir::reaxis

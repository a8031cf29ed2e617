#include "dialects/Tensor/ImportCuts.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::reaxis {
namespace {

// Each `describe` appends the steps of its op. It declines by returning false, or by throwing.

std::optional<core::Number> toNumber(Attribute constant) {
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant);
      integer && integer.getValue().getBitWidth() <= 64)
    return integer.getType().isInteger(1) ? integer.getValue().getZExtValue()
                                          : core::Number(integer.getValue().getSExtValue());
  // A pad would not keep the payload of a NaN.
  if (auto real = dyn_cast_if_present<FloatAttr>(constant);
      real && !real.getValue().isNaN() && toElementType(real.getType())->is_float())
    return real.getValueAsDouble();
  return std::nullopt;
}

/// The value of a constant scalar, or of all elements of a constant or filled tensor.
std::optional<core::Number> uniformValue(Value value) {
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    return fill.value().getType() == getElementTypeOrSelf(value) ? uniformValue(fill.value())
                                                                 : std::nullopt;
  Attribute constant;
  matchPattern(value, m_Constant(&constant));
  auto splat = dyn_cast_if_present<SplatElementsAttr>(constant);
  return toNumber(splat ? splat.getSplatValue<Attribute>() : constant);
}

bool describe(tensor::PadOp op, core::Request &request) {
  const auto low = getConstantIntValues(op.getMixedLowPad());
  const auto high = getConstantIntValues(op.getMixedHighPad());
  const Value padding = op.getConstantPaddingValue();
  const std::optional<core::Number> value = padding ? uniformValue(padding) : std::nullopt;
  if (!low || !high || !value || op.getNofold())
    return false;
  core::Pad::Widths widths;
  for (auto [before, after] : llvm::zip(*low, *high))
    widths.push_back({before, after});
  request.append(core::Pad{.amount = widths, .value = *value});
  return true;
}

/// The window of `op` in `whole`, if it is constant but for dynamic axes that it takes entire.
std::optional<core::Slice> windowOf(OffsetSizeAndStrideOpInterface op, Value whole,
                                    const llvm::SmallBitVector &dropped) {
  const auto offsets = getConstantIntValues(op.getMixedOffsets());
  const auto strides = getConstantIntValues(op.getMixedStrides());
  if (!offsets || !strides)
    return std::nullopt;
  core::Slice slice;
  for (auto [axis, size, offset, stride] :
       llvm::enumerate(op.getMixedSizes(), *offsets, *strides)) {
    const std::optional<int64_t> count = getConstantIntValue(size);
    auto dim = count ? nullptr : cast<Value>(size).getDefiningOp<tensor::DimOp>();
    const bool isEntire = dim && dim.getSource() == whole && dim.getConstantIndex() == axis;
    if (offset < 0 || stride < 1 || (count ? *count < 0 : !isEntire || offset != 0 || stride != 1))
      return std::nullopt;
    core::Slice::Item &item = slice.items.emplace_back();
    if (dropped[axis])
      item = {.kind = core::Slice::Item::Kind::index, .start = offset};
    else if (count)
      item = {.start = offset,
              .stop = core::evaluate(core::Formula(*count) * stride + offset, {}),
              .step = stride};
  }
  return slice;
}

bool describe(tensor::ExtractSliceOp op, core::Request &request) {
  const std::optional<core::Slice> slice = windowOf(op, op.getSource(), op.getDroppedDims());
  if (slice)
    request.append(*slice);
  return slice.has_value();
}

bool describe(tensor::InsertSliceOp op, core::Request &request) {
  const std::optional<core::Slice> slice = windowOf(op, op.getDest(), op.getDroppedDims());
  const std::optional<core::Number> value = uniformValue(op.getDest());
  if (!slice || !value || !op.getSourceType().hasStaticShape() || !op.getType().hasStaticShape())
    return false;
  const core::Shape shape = toTensorType(op.getType()).shape;
  if (!op.hasUnitStride()) {
    request.append(core::Unslice{shape, *slice});
    return *value == 0 && !std::signbit(*value);
  }
  core::Shape part;
  core::Pad::Widths widths;
  for (auto [item, extent] : llvm::zip(slice->items, shape)) {
    const int64_t stop = item.stop.value_or(*item.start + 1);
    part.emplace_back(stop - *item.start);
    widths.push_back({*item.start, extent.factor - stop});
  }
  if (part != request.output().shape)
    request.append(core::Reshape{part});
  request.append(core::Pad{.amount = widths, .value = *value});
  return true;
}

/// `reads` takes the indices of the result to those of the source.
bool describeMovement(AffineMap reads, ShapedType result, core::Request &request) {
  if (!reads.isProjectedPermutation(/*allowZeroInResults=*/true))
    return false;
  core::Slice slice;
  SmallVector<int64_t> targets;
  for (const AffineExpr index : reads.getResults()) {
    slice.items.emplace_back();
    if (auto dim = dyn_cast<AffineDimExpr>(index))
      targets.push_back(dim.getPosition());
    else
      slice.items.back() = {.kind = core::Slice::Item::Kind::index, .start = 0};
  }
  if (targets.size() != slice.items.size())
    request.append(slice);
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq<int64_t>(targets.size()));
  llvm::sort(order, [&](int64_t left, int64_t right) { return targets[left] < targets[right]; });
  if (!isIdentityPermutation(order))
    request.permute(order);
  if (std::ssize(targets) == result.getRank())
    return true;

  core::Shape units, shape;
  auto kept = request.output().shape.begin();
  for (auto [axis, extent] : llvm::enumerate(result.getShape())) {
    const bool isNew = !llvm::is_contained(targets, axis);
    if (isNew && ShapedType::isDynamic(extent))
      return false;
    units.push_back(isNew ? 1 : *kept++);
    shape.push_back(isNew ? extent : units.back());
  }
  request.append(core::Reshape{units}).append(core::Broadcast{shape});
  return true;
}

/// Where upstream leaves a result undefined, as for a float that is too large, ours is one choice.
bool describeCast(Operation *op, core::Request &request) {
  const core::ElementType from = request.output().element;
  const core::ElementType to = *toElementType(op->getResult(0).getType());
  const auto asUnsigned = [](core::ElementType type) {
    return core::ElementType{core::ElementType::Kind::unsigned_int, type.bytes};
  };
  // Upstream truncates to `i1` and overflows 8-bit floats, and extends the sign of `i1`.
  if (to.is_float8() || (!to.is_float() && !to.is_integer()))
    return false;
  if (isa<arith::UIToFPOp, arith::ExtUIOp>(op)) {
    if (from.is_integer())
      request.append(core::Bitcast{asUnsigned(from)});
    request.append(core::Cast{to});
    return true;
  }
  if (!from.is_float() && !from.is_integer())
    return false;
  if (isa<arith::FPToUIOp>(op)) {
    request.append(core::Cast{asUnsigned(to)}).append(core::Bitcast{to});
    return true;
  }
  if (auto truncation = dyn_cast<arith::TruncFOp>(op); truncation && truncation.getRoundingmode())
    return false;
  request.append(core::Cast{to});
  return isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::FPToSIOp, arith::ExtSIOp,
             arith::TruncIOp>(op);
}

bool describe(linalg::LinalgOp op, core::Request &request) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 || !op.isAllParallelLoops())
    return false;
  const SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Block &body = *op.getBlock();
  const Value element = body.getArgument(0), yielded = body.getTerminator()->getOperand(0);
  Operation *cast = yielded.getDefiningOp();
  const bool casts = cast == &body.front() && llvm::equal(cast->getOperands(), ValueRange(element));
  if (!maps[1].isPermutation() || (yielded != element && !casts) ||
      body.getOperations().size() != (casts ? 2 : 1))
    return false;
  return describeMovement(maps[0].compose(inversePermutation(maps[1])),
                          llvm::cast<ShapedType>(op->getResult(0).getType()), request) &&
         (!casts || describeCast(cast, request));
}

/// Only the padding. What is left of the op is a reshape and a permute.
bool describe(linalg::PackOp op, core::Request &request) {
  const std::optional<core::Number> value = uniformValue(op.getPaddingValue());
  const auto tiles = getConstantIntValues(op.getMixedTiles());
  if (!value || !tiles)
    return false;
  SmallVector<int64_t> outer(op.getDestType().getShape().take_front(op.getSourceRank()));
  if (!op.getOuterDimsPerm().empty())
    applyPermutationToVector(outer, invertPermutationVector(op.getOuterDimsPerm()));
  for (auto [axis, tile] : llvm::zip(op.getInnerDimsPos(), *tiles)) {
    request.append(core::Pad{.amount = core::Pad::ToMultiple{tile, axis}, .value = *value});
    if (const core::Size padded = request.output().shape[axis];
        padded.is_constant() && padded.factor / tile != outer[axis])
      return false;
  }
  return true;
}

} // namespace

std::optional<core::Request> importAsRequest(Operation *op) {
  try {
    core::Request request(toTensorType(cast<ShapedType>(op->getOperand(0).getType())));
    const bool isDescribed =
        llvm::TypeSwitch<Operation *, bool>(op)
            .Case<tensor::PadOp, tensor::ExtractSliceOp, tensor::InsertSliceOp, linalg::PackOp>(
                [&](auto upstream) { return describe(upstream, request); })
            .Case<linalg::BroadcastOp, linalg::GenericOp>(
                [&](linalg::LinalgOp upstream) { return describe(upstream, request); })
            .Default(false);
    return isDescribed ? std::optional(request) : std::nullopt;
  } catch (const core::Error &) {
    return std::nullopt;
  }
}

} // namespace mlir::reaxis

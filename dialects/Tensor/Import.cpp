// Upstream's ops name a destination, and the dialect's do not. Mostly that is a gain: a chain with
// no destinations fuses. But in a loop the destination is what keeps the result in place, so there
// the op stays a `linalg.transpose` through bufferisation, and only then becomes a `reaxis.copy`.

#include "dialects/Tensor/Buffers.h"
#include "dialects/Tensor/ImportCuts.h"
#include "dialects/Tensor/Passes.h"
#include "runtime/core/support/error.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace mlir::reaxis {

#define GEN_PASS_DEF_IMPORTPASS
#include "dialects/Tensor/Passes.h.inc"

namespace {

// Each `convert` returns what replaces the op. One that declines returns null.

Value convert(OpBuilder &builder, linalg::TransposeOp op) {
  return PermuteOp::create(builder, op.getLoc(), op.getInput(), op.getPermutation());
}

Value convert(OpBuilder &builder, tosa::TransposeOp op) {
  return PermuteOp::create(builder, op.getLoc(), op.getInput1(),
                           llvm::to_vector_of<int64_t>(op.getPerms()));
}

Value convert(OpBuilder &builder, tosa::ReverseOp op) {
  return FlipOp::create(builder, op.getLoc(), op.getInput1().getType(), op.getInput1(),
                        ArrayRef<int64_t>{op.getAxis()});
}

/// The product of `extents`, as an attribute if it is constant.
OpFoldResult multiply(OpBuilder &builder, Location loc, ArrayRef<OpFoldResult> extents) {
  if (auto constants = getConstantIntValues(extents))
    return builder.getIndexAttr(llvm::product_of(*constants));
  const SmallVector<Value> factors = getValueOrCreateConstantIndexOp(builder, loc, extents);
  Value product = factors.front();
  for (const Value factor : llvm::drop_begin(factors))
    product = builder.createOrFold<arith::MulIOp>(loc, product, factor);
  return product;
}

Value convert(OpBuilder &builder, tosa::ReshapeOp op) {
  DenseIntElementsAttr constant;
  if (!matchPattern(op.getShape(), m_Constant(&constant)))
    return {};
  const Location loc = op.getLoc();
  const SmallVector<int64_t> extents(constant.getValues<int64_t>());
  SmallVector<OpFoldResult> shape = getAsIndexOpFoldResult(builder.getContext(), extents);

  if (const auto *unknown = llvm::find(extents, -1); unknown != extents.end()) {
    const int64_t rest = -llvm::product_of(extents);
    if (rest <= 0)
      return {};
    const Value count = getValueOrCreateConstantIndexOp(
        builder, loc, multiply(builder, loc, tensor::getMixedSizes(builder, loc, op.getInput1())));
    shape[unknown - extents.begin()] = getAsOpFoldResult(builder.createOrFold<arith::DivUIOp>(
        loc, count, arith::ConstantIndexOp::create(builder, loc, rest)));
  }
  return ReshapeOp::create(builder, loc, op.getInput1(), shape);
}

Value convert(OpBuilder &builder, tensor::ExpandShapeOp op) {
  return ReshapeOp::create(builder, op.getLoc(), op.getSrc(), op.getMixedOutputShape());
}

Value convert(OpBuilder &builder, tensor::CollapseShapeOp op) {
  const SmallVector<OpFoldResult> from = tensor::getMixedSizes(builder, op.getLoc(), op.getSrc());
  const auto shape = llvm::map_to_vector(op.getReassociationIndices(), [&](auto group) {
    return multiply(builder, op.getLoc(), ArrayRef(from).slice(group.front(), group.size()));
  });
  return ReshapeOp::create(builder, op.getLoc(), op.getSrc(), shape);
}

/// The axes of the packed tensor, in the order in which they make up the unpacked one: each outer
/// axis, followed by its tile if it has one.
template <typename PackOrUnpack>
SmallVector<int64_t> unpackedOrder(PackOrUnpack op, int64_t unpackedRank) {
  const ArrayRef<int64_t> outerOrder = op.getOuterDimsPerm();
  const ArrayRef<int64_t> tiled = op.getInnerDimsPos();
  SmallVector<int64_t> order;
  for (int64_t axis = 0; axis < unpackedRank; ++axis) {
    order.push_back(outerOrder.empty() ? axis : llvm::find(outerOrder, axis) - outerOrder.begin());
    if (const auto *tile = llvm::find(tiled, axis); tile != tiled.end())
      order.push_back(unpackedRank + (tile - tiled.begin()));
  }
  return order;
}

Value convertAsRequest(OpBuilder &builder, Operation *op) {
  const std::optional<core::Request> request = importAsRequest(op);
  if (!request)
    return {};
  const Value source = op->getOperand(0);
  try {
    return buildSteps(builder, op->getLoc(), *request, source,
                      buildSymbols(builder, op->getLoc(), *request, source));
  } catch (const core::Error &) {
    return {};
  }
}

Value convert(OpBuilder &builder, linalg::PackOp op) {
  const Value source = op.getPaddingValue() ? convertAsRequest(builder, op) : op.getSource();
  if (!source)
    return {};
  const Location loc = op.getLoc();
  const SmallVector<int64_t> order = unpackedOrder(op, op.getSourceRank());
  const Value split =
      ReshapeOp::create(builder, loc, source,
                        applyPermutation(tensor::getMixedSizes(builder, loc, op.getDest()), order));
  return PermuteOp::create(builder, loc, split, invertPermutationVector(order));
}

/// The extent of each tiled axis before `op` drops its padding, if the static shapes show them all.
std::optional<std::map<size_t, int64_t>> paddedExtents(linalg::UnPackOp op) {
  std::map<size_t, int64_t> extents;
  const SmallVector<int64_t> split =
      applyPermutation(op.getSourceType().getShape(), unpackedOrder(op, op.getDestRank()));
  const int64_t *next = split.begin();
  for (auto [axis, extent] : llvm::enumerate(op.getDestType().getShape())) {
    const int64_t outer = *next++;
    if (!llvm::is_contained(op.getInnerDimsPos(), axis))
      continue;
    const int64_t tile = *next++;
    if (ShapedType::isDynamicShape({outer, tile, extent}))
      return std::nullopt;
    extents[axis] = outer * tile;
  }
  return extents;
}

Value convert(OpBuilder &builder, linalg::UnPackOp op) {
  const std::optional<std::map<size_t, int64_t>> padded = paddedExtents(op);
  if (!padded)
    return {};
  const Location loc = op.getLoc();
  const Value moved =
      PermuteOp::create(builder, loc, op.getSource(), unpackedOrder(op, op.getDestRank()));
  SmallVector<OpFoldResult> shape = tensor::getMixedSizes(builder, loc, op.getDest());
  SmallVector<std::string> indices(shape.size(), ":");
  for (auto [axis, extent] : *padded) {
    shape[axis] = builder.getIndexAttr(extent);
    indices[axis] += std::to_string(op.getDestType().getDimSize(axis));
  }
  const Value whole = ReshapeOp::create(builder, loc, moved, shape);
  if (whole.getType() == op.getDestType())
    return whole;
  return SliceOp::create(builder, loc, op.getDestType(), whole, llvm::join(indices, ","));
}

// Each `convertInPlace` is a `convert` that writes to the op's own destination.

Value buildInPlace(OpBuilder &builder, Location loc, Value source, Value destination,
                   ArrayRef<int64_t> axes) {
  auto transpose = linalg::TransposeOp::create(builder, loc, source, destination, axes);
  transpose->setAttr(inPlaceAttrName, builder.getUnitAttr());
  return transpose->getResult(0);
}

Value convertInPlace(OpBuilder &builder, linalg::TransposeOp op) {
  return buildInPlace(builder, op.getLoc(), op.getInput(), op.getInit(), op.getPermutation());
}

/// Views `unpacked` with each tiled axis split in two.
template <typename PackOrUnpack>
tensor::ExpandShapeOp splitTiledAxes(OpBuilder &builder, PackOrUnpack op, Value unpacked,
                                     ShapedType packedType) {
  const int64_t rank = cast<ShapedType>(unpacked.getType()).getRank();
  SmallVector<ReassociationIndices> groups(rank);
  int64_t next = 0;
  for (auto [axis, group] : llvm::enumerate(groups)) {
    group.push_back(next++);
    if (llvm::is_contained(op.getInnerDimsPos(), axis))
      group.push_back(next++);
  }
  const Type type =
      packedType.clone(applyPermutation(packedType.getShape(), unpackedOrder(op, rank)));
  return tensor::ExpandShapeOp::create(builder, op.getLoc(), type, unpacked, groups);
}

template <typename PackOrUnpack>
bool hasStaticTiles(PackOrUnpack op) {
  return op.getSourceType().hasStaticShape() && op.getDestType().hasStaticShape() &&
         op.getSourceType().getNumElements() == op.getDestType().getNumElements() &&
         op.getSourceType().getNumElements() > 0 && !op.getInnerDimsPos().empty();
}

Value convertInPlace(OpBuilder &builder, linalg::PackOp op) {
  if (!hasStaticTiles(op))
    return convert(builder, op);
  return buildInPlace(builder, op.getLoc(),
                      splitTiledAxes(builder, op, op.getSource(), op.getDestType()), op.getDest(),
                      invertPermutationVector(unpackedOrder(op, op.getSourceRank())));
}

Value convertInPlace(OpBuilder &builder, linalg::UnPackOp op) {
  if (!hasStaticTiles(op))
    return convert(builder, op);
  tensor::ExpandShapeOp split = splitTiledAxes(builder, op, op.getDest(), op.getSourceType());
  const Value moved = buildInPlace(builder, op.getLoc(), op.getSource(), split,
                                   unpackedOrder(op, op.getDestRank()));
  return tensor::CollapseShapeOp::create(builder, op.getLoc(), op.getDestType(), moved,
                                         split.getReassociationIndices());
}

bool isReshape(Operation *op) {
  return isa_and_present<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op);
}

/// The operand whose buffer `tensor` would share, or null.
Value underlying(Value tensor) {
  Operation *producer = tensor.getDefiningOp();
  if (isReshape(producer) || isa_and_present<tensor::ExtractSliceOp, tensor::CastOp>(producer))
    return producer->getOperand(0);
  if (auto writer = dyn_cast_if_present<DestinationStyleOpInterface>(producer))
    return writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
  return {};
}

/// Whether `tensor`, or what is then written over it, becomes a slice of another.
bool isInserted(Value tensor) {
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    if (isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(user))
      return user->getOperand(0) == tensor;
    return user->getNumResults() == 1 && isa<TensorType>(user->getResult(0).getType()) &&
           underlying(user->getResult(0)) == tensor && isInserted(user->getResult(0));
  });
}

/// Whether `op` writes to what a loop carries, or to a slice that goes back into a tensor.
bool updatesInPlace(Operation *op) {
  if (!isa<linalg::TransposeOp, linalg::PackOp, linalg::UnPackOp, linalg::BroadcastOp,
           linalg::GenericOp>(op))
    return false;
  Value buffer = op->getResult(0);
  bool isSlice = false;
  for (; const Value next = underlying(buffer); buffer = next)
    isSlice |= isa<tensor::ExtractSliceOp>(buffer.getDefiningOp());
  auto argument = dyn_cast<BlockArgument>(buffer);
  return (argument && isa<LoopLikeOpInterface>(argument.getOwner()->getParentOp())) ||
         (isSlice && isInserted(op->getResult(0)));
}

/// Adds the reshapes on either side of `op`. Upstream's can view a slice, and ours would copy it.
void collectViews(Operation *op, DenseSet<Operation *> &views) {
  for (Value operand : op->getOperands())
    for (; isReshape(operand.getDefiningOp()); operand = underlying(operand))
      views.insert(operand.getDefiningOp());
  for (Operation *user : op->getUsers())
    if (isReshape(user) && views.insert(user).second)
      collectViews(user, views);
}

bool fitsDialect(Type type) {
  if (!isSupportedTensor(type))
    return false;
  try {
    return !core::Request(toTensorType(cast<ShapedType>(type))).input().element.is_half_byte();
  } catch (const core::Error &) {
    return false;
  }
}

struct ImportPass : impl::ImportPassBase<ImportPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    DenseSet<Operation *> inPlace, views;
    getOperation()->walk([&](Operation *op) {
      if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
          !isa<linalg::TransposeOp, linalg::PackOp, linalg::UnPackOp, tosa::TransposeOp,
               tosa::ReverseOp, tosa::ReshapeOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp,
               tensor::PadOp, tensor::ExtractSliceOp, tensor::InsertSliceOp, linalg::BroadcastOp,
               linalg::GenericOp>(op) ||
          !fitsDialect(op->getOperand(0).getType()) || !fitsDialect(op->getResult(0).getType()))
        return;
      ops.push_back(op);
      if (updatesInPlace(op)) {
        inPlace.insert(op);
        collectViews(op, views);
      }
    });
    SmallVector<Operation *> slices;
    for (Operation *op : ops) {
      if (isa<tensor::ExtractSliceOp>(op))
        slices.push_back(op);
      else if (!views.contains(op))
        replace(op, inPlace.contains(op));
    }
    // Upstream's slice is a view, and ours a copy unless it joins a chain.
    for (Operation *op : llvm::reverse(slices)) {
      Operation *producer = op->getOperand(0).getDefiningOp();
      if ((isStep(producer) && producer->hasOneUse()) || llvm::all_of(op->getUsers(), isStep))
        replace(op, false);
    }
  }

  static void replace(Operation *op, bool isInPlace) {
    IRRewriter rewriter(op);
    Value value =
        llvm::TypeSwitch<Operation *, Value>(op)
            .Case<linalg::TransposeOp, linalg::PackOp, linalg::UnPackOp>([&](auto upstream) {
              return isInPlace ? convertInPlace(rewriter, upstream) : convert(rewriter, upstream);
            })
            .Case<tosa::TransposeOp, tosa::ReverseOp, tosa::ReshapeOp, tensor::ExpandShapeOp,
                  tensor::CollapseShapeOp>(
                [&](auto upstream) { return convert(rewriter, upstream); })
            .Default(
                [&](Operation *) { return isInPlace ? Value() : convertAsRequest(rewriter, op); });
    if (!value)
      return;
    // Upstream lets a result type know more or less than its operands do.
    const Type type = op->getResult(0).getType();
    if (value.getType() != type)
      value = tensor::CastOp::create(rewriter, op->getLoc(), type, value);

    const llvm::SmallSetVector<Value, 4> operands(llvm::from_range, op->getOperands());
    rewriter.replaceOp(op, value);
    for (const Value operand : operands)
      if (operand.use_empty() &&
          isa_and_present<tensor::EmptyOp, tosa::ConstShapeOp>(operand.getDefiningOp()))
        rewriter.eraseOp(operand.getDefiningOp());
  }
};

/// What `transpose` does to its buffers, if their types tell. Throws if no request can do that.
std::optional<core::Request> requestOnBuffers(linalg::TransposeOp transpose) {
  auto source = cast<MemRefType>(transpose.getInput().getType());
  auto destination = cast<MemRefType>(transpose.getInit().getType());
  const auto isDense = [](MemRefType type) {
    return type.getLayout().isIdentity() && !type.getMemorySpace();
  };
  core::TensorType input = toTensorType(source);
  if (!isDense(source)) {
    input.strides_bytes = constantStridesBytes(source);
    if (!input.strides_bytes)
      return std::nullopt;
  }
  core::Request request(input);
  request.permute(transpose.getPermutation());
  if (isDense(destination))
    return request;
  if (std::optional<core::Strides> strides = constantStridesBytes(destination))
    return request.into(std::move(*strides));
  return std::nullopt;
}

struct ImportInPlacePass : PassWrapper<ImportInPlacePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportInPlacePass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ReaxisDialect>();
  }

  void runOnOperation() override {
    getOperation()->walk([&](linalg::TransposeOp transpose) {
      if (transpose.hasPureBufferSemantics() && transpose->removeAttr(inPlaceAttrName) &&
          toElementType(getElementTypeOrSelf(transpose.getInput())) &&
          succeeded(copyInstead(transpose)))
        transpose.erase();
    });
  }

  static LogicalResult copyInstead(linalg::TransposeOp transpose) {
    // On buffers the op has no folder that would do this.
    (void)memref::foldMemRefCast(transpose);
    OpBuilder builder(transpose);
    try {
      const std::optional<core::Request> request = requestOnBuffers(transpose);
      return request ? buildCopies(builder, transpose.getLoc(), *request, transpose.getInput(),
                                   transpose.getInit(), {})
                     : failure();
    } catch (const core::Error &) {
      return failure();
    }
  }
};

} // namespace

std::unique_ptr<Pass> createImportInPlacePass() { return std::make_unique<ImportInPlacePass>(); }

} // namespace mlir::reaxis

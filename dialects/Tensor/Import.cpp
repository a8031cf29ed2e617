#include "dialects/IR/TensorOps.h"
#include "dialects/Tensor/Passes.h"
#include "runtime/core/request.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_IMPORTPASS
#include "dialects/Tensor/Passes.h.inc"

namespace {

// Each `convert` returns what replaces the op. One that declines returns null and builds nothing.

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

Value convert(OpBuilder &builder, linalg::PackOp op) {
  if (op.getPaddingValue())
    return {};
  const Location loc = op.getLoc();
  const SmallVector<int64_t> order = unpackedOrder(op, op.getSourceRank());
  const Value split =
      ReshapeOp::create(builder, loc, op.getSource(),
                        applyPermutation(tensor::getMixedSizes(builder, loc, op.getDest()), order));
  return PermuteOp::create(builder, loc, split, invertPermutationVector(order));
}

Value convert(OpBuilder &builder, linalg::UnPackOp op) {
  const SmallVector<int64_t> order = unpackedOrder(op, op.getDestRank());
  const SmallVector<int64_t> split = applyPermutation(op.getSourceType().getShape(), order);
  const int64_t *next = split.begin();
  for (auto [axis, extent] : llvm::enumerate(op.getDestType().getShape())) {
    const int64_t outer = *next++;
    if (!llvm::is_contained(op.getInnerDimsPos(), axis))
      continue;
    const int64_t tile = *next++;
    if (ShapedType::isDynamicShape({outer, tile, extent}) || outer * tile != extent)
      return {};
  }
  const Location loc = op.getLoc();
  return ReshapeOp::create(builder, loc, PermuteOp::create(builder, loc, op.getSource(), order),
                           tensor::getMixedSizes(builder, loc, op.getDest()));
}

bool fitsDialect(Type type) {
  return isSupportedTensor(type) && cast<ShapedType>(type).getShape().size() <= core::max_rank;
}

struct ImportPass : impl::ImportPassBase<ImportPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
          !fitsDialect(op->getOperand(0).getType()) || !fitsDialect(op->getResult(0).getType()))
        return;
      rewriter.setInsertionPoint(op);
      Value value = llvm::TypeSwitch<Operation *, Value>(op)
                        .Case<linalg::TransposeOp, linalg::PackOp, linalg::UnPackOp,
                              tosa::TransposeOp, tosa::ReverseOp, tosa::ReshapeOp,
                              tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
                            [&](auto upstream) { return convert(rewriter, upstream); })
                        .Default(Value());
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
    });
  }
};

} // namespace
} // namespace mlir::reaxis

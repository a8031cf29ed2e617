#include "dialects/IR/Chain.h"

#include "runtime/core/error.h"
#include "runtime/core/overloaded.h"
#include "runtime/core/scanner.h"
#include "runtime/core/waiting_scales.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::reaxis {

core::TensorType toTensorType(ShapedType type) {
  if (type.getRank() > static_cast<int64_t>(core::max_rank))
    core::fail(core::Fault::input, "rank ", type.getRank(), " is above the limit of ",
               core::max_rank);
  core::TensorType result{*toElementType(type.getElementType())};
  int symbol = 0;
  for (const int64_t extent : type.getShape())
    result.shape.push_back(ShapedType::isDynamic(extent) ? core::Size::symbol(symbol++) : extent);
  return result;
}

SmallVector<int64_t> toStaticShape(const core::Shape &shape) {
  return llvm::map_to_vector(shape, [](core::Size extent) {
    return extent.is_constant() ? extent.factor : ShapedType::kDynamic;
  });
}

Chain::Chain(Value source) : request_(toTensorType(cast<ShapedType>(source.getType()))) {
  record(source);
}

std::optional<Chain> Chain::startAt(Operation *step) {
  try {
    Chain chain(step->getOperand(0));
    chain.append(step);
    return chain;
  } catch (const core::Error &) {
    return std::nullopt;
  }
}

void Chain::record(Value tensor) {
  const core::Shape &shape = shapes_[tensor] = request_.output().shape;
  if (auto reshape = tensor.getDefiningOp<ReshapeOp>()) {
    auto extent = reshape.getExtents().begin();
    for (auto [axis, size] : llvm::enumerate(shape))
      if (reshape.getType().isDynamicDim(axis))
        extents_[*extent++] = size;
  }
}

std::optional<core::Size> Chain::traceExtent(Value extent) const {
  if (auto known = extents_.find(extent); known != extents_.end())
    return known->second;
  if (auto constant = getConstantIntValue(extent); constant >= 0)
    return *constant;
  if (auto dim = extent.getDefiningOp<tensor::DimOp>()) {
    const core::Shape shape = shapes_.lookup(dim.getSource());
    if (auto axis = dim.getConstantIndex(); axis >= 0 && axis < std::ssize(shape))
      return shape[*axis];
  }
  if (auto product = extent.getDefiningOp<arith::MulIOp>())
    if (auto left = traceExtent(product.getLhs()))
      if (auto right = traceExtent(product.getRhs()))
        return *left * *right;
  return std::nullopt;
}

core::Shape Chain::traceShape(ReshapeOp reshape) const {
  core::Shape shape;
  auto extent = reshape.getExtents().begin();
  for (const int64_t size : reshape.getType().getShape())
    shape.push_back(ShapedType::isDynamic(size) ? traceExtent(*extent++).value_or(-1) : size);
  // One unknown follows from the number of elements, unless another extent may be 0. Of several, a
  // request would guess the order.
  if ((llvm::is_contained(shape, -1) && reshape.getExtents().size() > 1) ||
      (request_.symbol_count() == 0 && !reshape.getExtents().empty()))
    core::fail(core::Fault::input, "reshape: the extents do not follow from those of the source");
  return shape;
}

void Chain::append(Operation *step) {
  core::Request longer = request_;
  auto result = cast<RankedTensorType>(step->getResult(0).getType());
  const core::ElementType element = *toElementType(result.getElementType());
  llvm::TypeSwitch<Operation *>(step)
      .Case([&](PermuteOp permute) { longer.permute(permute.getAxes()); })
      .Case([&](FlipOp flip) { longer.flip(flip.getAxes()); })
      .Case([&](ReshapeOp reshape) { longer.reshape(traceShape(reshape)); })
      .Case([&](CastOp) { longer.cast(element); })
      .Case([&](ScaleOp scale) { longer.scale(scale.getFactor()); })
      .Case([&](ConjugateOp) { longer.conjugate(); });

  if (isa<CastOp>(step) && core::has_waiting_scale(request_))
    core::fail(core::Fault::input, "cast: in a request, the scale of integers would wait for it");
  if (isa<ReshapeOp>(step) && toStaticShape(longer.output().shape) != result.getShape())
    core::fail(core::Fault::input, "reshape: the result type hides a constant extent");

  request_ = std::move(longer);
  steps_.push_back(step);
  record(step->getResult(0));
}

bool Chain::tryAppend(Operation *step) {
  try {
    append(step);
    return true;
  } catch (const core::Error &) {
    return false;
  }
}

std::string Chain::stepsText() const {
  return core::join(request_.steps(), " ", [](const core::Step &step) { return to_string(step); });
}

core::Request requestOf(Operation *op, std::optional<core::Strides> sourceStridesBytes) {
  const Value source = op->getOperand(0);
  std::string steps;
  if (auto fused = dyn_cast<FusedOp>(op)) {
    // The text may start with the source's type, which has no strides.
    steps = sourceStridesBytes ? core::join(requestOf(op).steps(), " ",
                                            [](const core::Step &step) { return to_string(step); })
                               : fused.getSteps().str();
  } else {
    Chain chain(source);
    chain.append(op);
    if (!sourceStridesBytes)
      return chain.request();
    steps = chain.stepsText();
  }
  core::TensorType input = toTensorType(cast<ShapedType>(source.getType()));
  input.strides_bytes = std::move(sourceStridesBytes);
  core::Request request = steps.empty() ? core::Request(input) : core::parse_request(steps, input);
  if (request.input() != input)
    core::fail(core::Fault::input, "the steps name the type ", to_string(request.input()),
               ", but the source is ", to_string(input));
  return request;
}

SmallVector<Value> buildDynamicExtents(OpBuilder &builder, Location loc, Value shaped) {
  auto type = cast<ShapedType>(shaped.getType());
  SmallVector<Value> extents;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (type.isDynamicDim(axis))
      extents.push_back(isa<TensorType>(type)
                            ? builder.createOrFold<tensor::DimOp>(loc, shaped, axis)
                            : builder.createOrFold<memref::DimOp>(loc, shaped, axis));
  return extents;
}

OpFoldResult buildSize(OpBuilder &builder, Location loc, core::Size size, ValueRange symbols) {
  if (size.is_constant())
    return builder.getIndexAttr(size.factor);
  Value product;
  const auto multiply = [&](Value factor) {
    product = product ? builder.createOrFold<arith::MulIOp>(loc, product, factor) : factor;
  };
  for (auto [index, symbol] : llvm::enumerate(symbols))
    if (size.symbols >> index & 1)
      multiply(symbol);
  if (size.factor != 1)
    multiply(arith::ConstantIndexOp::create(builder, loc, size.factor));
  return product;
}

SmallVector<OpFoldResult> buildShape(OpBuilder &builder, Location loc, const core::Shape &shape,
                                     ValueRange symbols) {
  return llvm::map_to_vector(
      shape, [&](core::Size extent) { return buildSize(builder, loc, extent, symbols); });
}

Value buildSteps(OpBuilder &builder, Location loc, const core::Request &request, Value source,
                 ValueRange symbols) {
  Value value = source;
  const auto widen = [](const std::vector<int> &axes) { return llvm::to_vector_of<int64_t>(axes); };

  for (const core::Step &step : core::resolve_waiting_scales(request)) {
    auto type = cast<RankedTensorType>(value.getType());
    core::match(
        step,
        [&](const core::Permute &permute) {
          value = PermuteOp::create(builder, loc, value, widen(permute.axes));
        },
        [&](const core::Flip &flip) {
          value = FlipOp::create(builder, loc, type, value, widen(flip.axes));
        },
        [&](const core::Reshape &reshape) {
          value = ReshapeOp::create(builder, loc, value,
                                    buildShape(builder, loc, reshape.shape, symbols));
        },
        [&](const core::Cast &cast) {
          value = CastOp::create(builder, loc,
                                 type.clone(fromElementType(type.getContext(), cast.to)), value);
        },
        [&](const core::Scale &scale) {
          value = ScaleOp::create(builder, loc, value, scale.factor);
        },
        [&](const core::Conjugate &) { value = ConjugateOp::create(builder, loc, type, value); });
  }
  return value;
}

void expandFused(RewriterBase &rewriter, FusedOp fused) {
  const Location loc = fused.getLoc();
  rewriter.setInsertionPoint(fused);
  Value result = buildSteps(rewriter, loc, requestOf(fused), fused.getSource(),
                            buildDynamicExtents(rewriter, loc, fused.getSource()));
  // The text of a request does not tell `si8` from `i8`.
  if (result.getType() != fused.getType())
    result = CastOp::create(rewriter, loc, fused.getType(), result);
  rewriter.replaceOp(fused, result);
}

} // namespace mlir::reaxis

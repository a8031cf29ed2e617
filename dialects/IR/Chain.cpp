#include "dialects/IR/Chain.h"

#include "runtime/core/request/operands.h"
#include "runtime/core/request/step_check.h"
#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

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

static Chain chainOf(Operation *step) {
  Chain chain(step->getOperand(0));
  chain.append(step);
  return chain;
}

std::optional<Chain> Chain::startAt(Operation *step) {
  try {
    return chainOf(step);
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

/// The numbers of a constant that can be written into a request.
static std::optional<std::vector<double>> toList(Value values) {
  constexpr int64_t maxLength = 16;
  DenseFPElementsAttr constant;
  if (!matchPattern(values, m_Constant(&constant)) || constant.empty() ||
      constant.size() > maxLength)
    return std::nullopt;
  std::vector<double> list;
  for (const APFloat &value : constant) {
    if (!value.isFinite())
      return std::nullopt;
    list.push_back(value.convertToDouble());
  }
  return list;
}

void checkValues(Value values, const core::TensorType &type) {
  auto given = cast<ShapedType>(values.getType());
  if (toElementType(given.getElementType()) != type.element ||
      failed(verifyCompatibleShape(given.getShape(), toStaticShape(type.shape))))
    core::fail(core::Fault::type, "the values must be ", to_string(type), ", not ",
               to_string(toTensorType(given)));
}

void Chain::append(Operation *step) {
  // One unknown follows from the number of elements, unless another extent may be 0. Of several, a
  // request would guess the order.
  const bool hasOneExtent = step->getNumOperands() == 2;
  const auto trace = [&](Value extent) {
    const std::optional<core::Size> size = traceExtent(extent);
    if ((!size && !hasOneExtent) || request_.symbol_count() == 0)
      core::fail(core::Fault::input, "reshape: the extents do not follow from those of the source");
    return size.value_or(-1);
  };
  const core::TensorType &source = request_.output();
  SmallVector<Value> operands = operands_;
  const auto valuesOf = [&](Value tensor, ArrayRef<int64_t> axes) -> core::Values {
    core::TensorType type{core::compute_type(source.element)};
    for (const int64_t axis : core::distinct_axes("along", axes, source.shape.size()))
      type.shape.push_back(source.shape[axis]);
    checkValues(tensor, type);
    if (std::optional<std::vector<double>> list = toList(tensor))
      return {.list = std::move(*list), .axes = axes};
    operands.push_back(tensor);
    return {.name = core::concat("v", operands.size() - 1), .axes = axes};
  };
  core::Request longer = request_;
  longer.append(cast<StepInterface>(step).toStep({source.shape, trace, valuesOf}));
  core::list_operands(longer);

  auto result = cast<RankedTensorType>(step->getResult(0).getType());
  if (isa<CastOp>(step) && core::has_waiting_scale(request_))
    core::fail(core::Fault::input, "cast: in a request, the scale of integers would wait for it");
  if ((isa<ReshapeOp>(step) || !steps_.empty()) &&
      toStaticShape(longer.output().shape) != result.getShape())
    core::fail(core::Fault::input, step->getName().stripDialect().str(),
               ": the result type hides a constant extent");

  request_ = std::move(longer);
  steps_.push_back(step);
  operands_ = std::move(operands);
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

std::string stepsText(const core::Request &request) {
  return core::join(request.steps(), " ", [](const core::Step &step) { return to_string(step); });
}

core::Request requestOf(Operation *op) {
  auto fused = dyn_cast<FusedOp>(op);
  if (!fused)
    return chainOf(op).request();
  const core::TensorType input = toTensorType(fused.getSource().getType());
  core::Request request = core::parse_request(fused.getSteps(), input);
  if (request.input() != input)
    core::fail(core::Fault::input, "the steps name the type ", to_string(request.input()),
               ", but the source is ", to_string(input));
  return request;
}

SmallVector<Value> operandsOf(Operation *op) {
  if (auto fused = dyn_cast<FusedOp>(op))
    return fused.getValues();
  return SmallVector<Value>(chainOf(op).operands());
}

core::Request onBuffers(const core::Request &request) {
  constexpr core::ElementType byte{core::ElementType::Kind::unsigned_int};
  constexpr core::ElementType half{core::ElementType::Kind::uint4};
  const core::TensorType &input = request.input();
  core::Request result = request;
  if (input.element.is_half_byte()) {
    std::vector<core::Step> steps = request.steps();
    steps.insert(steps.begin(), {core::Cast{half}, core::Bitcast{input.element}});
    result = core::Request({byte, input.shape}, steps);
  }
  if (result.output().element.is_half_byte())
    result.append(core::Bitcast{half}).append(core::Cast{byte});
  return result;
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

OpFoldResult buildFormula(OpBuilder &builder, Location loc, const core::Formula &formula,
                          ValueRange symbols) {
  using Op = core::Formula::Op;
  struct {
    OpBuilder &b;
    Location loc;
    ValueRange symbols;

    Value size(core::Size size) {
      return getValueOrCreateConstantIndexOp(b, loc, buildSize(b, loc, size, symbols));
    }
    Value apply(Op op, Value left, Value right) {
      return op == Op::add        ? b.createOrFold<arith::AddIOp>(loc, left, right)
             : op == Op::multiply ? b.createOrFold<arith::MulIOp>(loc, left, right)
             : op == Op::divide   ? b.createOrFold<arith::DivSIOp>(loc, left, right)
             : op == Op::min      ? b.createOrFold<arith::MinSIOp>(loc, left, right)
                                  : b.createOrFold<arith::MaxSIOp>(loc, left, right);
    }
  } numbers{builder, loc, symbols};
  const std::optional<core::Size> size = formula.size();
  return size ? buildSize(builder, loc, *size, symbols) : formula.build(numbers);
}

SmallVector<Value> buildSymbols(OpBuilder &builder, Location loc, const core::Request &request,
                                ValueRange given) {
  SmallVector<Value> symbols(given);
  for (const core::Formula &derived : request.symbols().derived())
    symbols.push_back(getValueOrCreateConstantIndexOp(
        builder, loc, buildFormula(builder, loc, derived, symbols)));
  return symbols;
}

SmallVector<OpFoldResult> buildShape(OpBuilder &builder, Location loc, const core::Shape &shape,
                                     ValueRange symbols) {
  return llvm::map_to_vector(
      shape, [&](core::Size extent) { return buildSize(builder, loc, extent, symbols); });
}

} // namespace mlir::reaxis

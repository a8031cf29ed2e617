#include "dialects/IR/Resizing.h"

#include "runtime/core/request/cuts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::reaxis {
namespace {

/// The arguments of `tensor.extract_slice` and `tensor.insert_slice`.
struct Window {
  SmallVector<OpFoldResult> offsets, sizes, strides;
};

class Resizer {
public:
  Resizer(ImplicitLocOpBuilder &builder, const core::Shape &from, const core::Shape &to,
          ValueRange symbols)
      : b(builder), from(from), to(to), symbols(symbols) {}

  /// One that undoes a pad has no bounds if the widths depend on the call.
  Value slice(const core::Slice &step, Value source) {
    const auto isUnbounded = [](const core::Slice::Item &item) {
      return item == core::Slice::Item() || item.kind == core::Slice::Item::Kind::centre;
    };
    if (from == to || !llvm::all_of(step.items, isUnbounded))
      return {};
    return extract(source, windowOf(step, from, to));
  }

  Value unslice(const core::Slice &step, Value source) {
    const auto isKept = [&](core::Size extent) {
      return extent.is_constant() || llvm::is_contained(from, extent);
    };
    if (llvm::all_of(to, isKept))
      return {};
    SmallVector<int64_t> flipped;
    for (auto [axis, item] : llvm::enumerate(step.items))
      if (item.step < 0)
        flipped.push_back(axis);
    const Type element = getElementTypeOrSelf(source);
    const Value zeros = generate(shapeOf(to), element, [&](ValueRange) { return zero(element); });
    return flip(insert(source, zeros, windowOf(step, to, from)), flipped);
  }

  /// One that undoes a sum keeps the rank.
  Value broadcast(Value source) {
    const auto growsFromOne = [](auto extents) {
      return std::get<0>(extents) == 1 && !std::get<1>(extents).is_constant();
    };
    if (from.size() != to.size() || llvm::none_of(llvm::zip(from, to), growsFromOne))
      return {};
    return generate(shapeOf(to), getElementTypeOrSelf(source), [&](SmallVector<Value> indices) {
      for (auto [index, extent] : llvm::zip(indices, from))
        if (extent == 1)
          index = arith::ConstantIndexOp::create(b, 0);
      return tensor::ExtractOp::create(b, source, indices);
    });
  }

  Value unpad(const core::Pad &pad, Value source) {
    if (core::as<core::Pad::Widths>(pad.amount))
      return {};
    const Type element = getElementTypeOrSelf(source);
    if (!isa<ComplexType>(element))
      source = convert(
          source, fromElementType(b.getContext(), core::compute_type(*toElementType(element))));
    for (size_t axis = 0; axis < to.size(); ++axis)
      if (from[axis] != to[axis])
        source = foldBorders(pad, axis, source);
    return convert(source, element);
  }

private:
  Value foldBorders(const core::Pad &pad, size_t axis, Value source) {
    const std::array borders = core::borders_of(pad, axis, to[axis], from[axis]);
    Value inside = extract(source, along(source, axis, borders[0].width, to[axis]));
    for (const auto &[first, width, copiedFirst, copiedCount] : borders) {
      if (width == 0)
        continue;
      Value terms = extract(source, along(source, axis, first, width));
      if (pad.mode == core::Pad::Mode::reflect)
        terms = flip(terms, int64_t(axis));
      if (pad.mode == core::Pad::Mode::edge)
        terms = sumKeepingAxis(terms, int64_t(axis));
      const Window copied = along(inside, axis, copiedFirst, min(copiedCount, width));
      inside = insert(add(extract(inside, copied), terms), inside, copied);
    }
    return b.createOrFold<tensor::CastOp>(withExtent(inside, axis, to[axis]), inside);
  }

  static RankedTensorType withExtent(Value tensor, size_t axis, core::Size extent) {
    auto type = cast<RankedTensorType>(tensor.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape[axis] = toStaticShape({extent}).front();
    return type.clone(shape);
  }

  OpFoldResult valueOf(const core::Formula &formula) {
    return buildFormula(b, b.getLoc(), formula, symbols);
  }
  SmallVector<OpFoldResult> shapeOf(const core::Shape &shape) {
    return buildShape(b, b.getLoc(), shape, symbols);
  }

  /// Where `step` takes the shape `part` from `whole`, once the axes that it reverses are flipped.
  Window windowOf(const core::Slice &step, const core::Shape &whole, const core::Shape &part) {
    Window window;
    auto count = part.begin();
    for (auto [item, extent] : llvm::zip(step.items, whole)) {
      const core::Size size = item.kind == core::Slice::Item::Kind::index ? 1 : *count++;
      const core::Selection selection = core::select(item, extent, size);
      window.offsets.push_back(valueOf(selection.first));
      window.sizes.push_back(valueOf(size));
      window.strides.push_back(b.getIndexAttr(selection.step));
    }
    return window;
  }

  Window along(Value tensor, size_t axis, const core::Formula &first, const core::Formula &count) {
    Window window{.sizes = tensor::getMixedSizes(b, b.getLoc(), tensor)};
    window.offsets.assign(window.sizes.size(), b.getIndexAttr(0));
    window.strides.assign(window.sizes.size(), b.getIndexAttr(1));
    window.offsets[axis] = valueOf(first);
    window.sizes[axis] = valueOf(count);
    return window;
  }

  Value extract(Value tensor, const Window &window) {
    return tensor::ExtractSliceOp::create(b, tensor, window.offsets, window.sizes, window.strides);
  }
  Value insert(Value part, Value tensor, const Window &window) {
    return tensor::InsertSliceOp::create(b, part, tensor, window.offsets, window.sizes,
                                         window.strides);
  }
  Value flip(Value tensor, ArrayRef<int64_t> axes) {
    return b.createOrFold<FlipOp>(tensor.getType(), tensor, axes);
  }
  Value convert(Value tensor, Type element) {
    return b.createOrFold<CastOp>(cast<ShapedType>(tensor.getType()).clone(element), tensor);
  }

  Value sumKeepingAxis(Value tensor, int64_t axis) {
    SmallVector<OpFoldResult> shape = tensor::getMixedSizes(b, b.getLoc(), tensor);
    shape[axis] = b.getIndexAttr(1);
    const RankedTensorType type =
        RankedTensorType::Builder(cast<RankedTensorType>(tensor.getType())).dropDim(axis);
    return ReshapeOp::create(b, SumOp::create(b, type, tensor, ArrayRef(axis)), shape);
  }

  /// It has the shape of `left`.
  Value add(Value left, Value right) {
    const Type element = getElementTypeOrSelf(left);
    return generate(tensor::getMixedSizes(b, b.getLoc(), left), element,
                    [&](ValueRange indices) -> Value {
                      const Value first = tensor::ExtractOp::create(b, left, indices);
                      const Value second = tensor::ExtractOp::create(b, right, indices);
                      if (isa<ComplexType>(element))
                        return complex::AddOp::create(b, first, second);
                      return arith::AddFOp::create(b, first, second);
                    });
  }

  Value zero(Type element) {
    auto type = dyn_cast<ComplexType>(element);
    if (!type)
      return arith::ConstantOp::create(b, b.getZeroAttr(element));
    const Attribute part = b.getZeroAttr(type.getElementType());
    return complex::ConstantOp::create(b, type, b.getArrayAttr({part, part}));
  }

  Value generate(ArrayRef<OpFoldResult> shape, Type element, function_ref<Value(ValueRange)> at) {
    auto [constants, extents] = decomposeMixedValues(shape);
    const auto body = [&](OpBuilder &inner, Location, ValueRange indices) {
      const OpBuilder::InsertionGuard guard(b);
      b.setInsertionPoint(inner.getInsertionBlock(), inner.getInsertionPoint());
      tensor::YieldOp::create(b, at(indices));
    };
    return tensor::GenerateOp::create(b, RankedTensorType::get(constants, element), extents, body);
  }

  ImplicitLocOpBuilder &b;
  const core::Shape &from, &to;
  ValueRange symbols;
};

} // namespace

Value buildResizing(ImplicitLocOpBuilder &builder, const core::Request &request, size_t index,
                    Value source, ValueRange symbols) {
  const core::Step &step = request.steps()[index];
  Resizer resizer(builder, request.input_of(index).shape, request.result_of(index).shape, symbols);
  if (const auto *slice = core::as<core::Slice>(step))
    return resizer.slice(*slice, source);
  if (const auto *unslice = core::as<core::Unslice>(step))
    return resizer.unslice(unslice->slice, source);
  if (const auto *unpad = core::as<core::Unpad>(step))
    return resizer.unpad(unpad->pad, source);
  return core::as<core::Broadcast>(step) ? resizer.broadcast(source) : Value();
}

} // namespace mlir::reaxis

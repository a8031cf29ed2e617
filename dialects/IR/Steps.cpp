// The step that each op stands for, and the op for each step.

#include "dialects/IR/Chain.h"
#include "dialects/IR/Resizing.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::reaxis {
namespace {

/// The one step that `name(spelling)` is, on a tensor of `type`.
core::Step parseStep(StringRef name, StringRef spelling, ShapedType type) {
  core::Request request(toTensorType(type));
  core::parse_steps((name + "(" + spelling + ")").str(), request);
  if (request.steps().size() != 1 || name_of(request.steps().front()) != name ||
      request.output().strides_bytes || request.input() != toTensorType(type))
    core::fail(core::Fault::input, "the text must be the arguments of one ", name.str());
  return request.steps().front();
}

template <typename Op>
core::Step parseStep(Op op) {
  return parseStep(op->getName().stripDialect(), op.getSpelling(), op.getSource().getType());
}

std::string spellingOf(const core::Step &step) {
  return StringRef(to_string(step)).split('(').second.drop_back().str();
}

/// The shape of `type`, whose dynamic extents are in turn those of `source`.
core::Shape withSymbolsOf(const core::Shape &source, ShapedType type) {
  auto symbols =
      llvm::make_filter_range(source, [](core::Size size) { return !size.is_constant(); });
  auto symbol = symbols.begin();
  core::Shape shape;
  for (const int64_t extent : type.getShape()) {
    if (ShapedType::isDynamic(extent) && symbol == symbols.end())
      core::fail(core::Fault::input, "a dynamic extent does not follow from those of the source");
    shape.push_back(ShapedType::isDynamic(extent) ? *symbol++ : extent);
  }
  return shape;
}

template <typename Op>
core::Step toCombine(Op op, core::Combine::Op kind, const StepContext &context) {
  return core::Combine{kind, context.values(op.getValues(), op.getAxes())};
}

/// Builds the ops of one Request.
class StepBuilder {
public:
  StepBuilder(OpBuilder &builder, Location loc, const core::Request &request, ValueRange symbols,
              ValueRange operands)
      : b(loc, builder), request(request), symbols(symbols), operands(operands) {}

  Value build(const core::ResolvedStep &resolved, Value source);

private:
  Value buildValues(const core::Values &values, const core::ResolvedStep &resolved);
  Value buildClip(const core::Clip &clip, const core::ResolvedStep &resolved, Value source);

  ImplicitLocOpBuilder b;
  const core::Request &request;
  ValueRange symbols, operands;
};

Value StepBuilder::buildValues(const core::Values &values, const core::ResolvedStep &resolved) {
  if (!values.name.empty()) {
    const std::vector<core::Operand> named = core::list_operands(request);
    return operands[std::ranges::find(named, values.name, &core::Operand::name) - named.begin()];
  }
  const core::Shape &shape = request.input_of(resolved.index).shape;
  SmallVector<int64_t> extents;
  for (const int64_t axis : values.axes) {
    if (!shape[axis].is_constant() && values.axes.size() > 1)
      core::fail(core::Fault::input, "the dialect has no list along several axes with a '?'");
    extents.push_back(shape[axis].is_constant() ? shape[axis].factor : std::ssize(values.list));
  }
  const Type element = fromElementType(b.getContext(), core::compute_type(resolved.input));
  const auto numbers = llvm::map_to_vector(
      values.list, [&](double value) -> Attribute { return b.getFloatAttr(element, value); });
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(RankedTensorType::get(extents, element), numbers));
}

Value StepBuilder::buildClip(const core::Clip &clip, const core::ResolvedStep &resolved,
                             Value source) {
  Value low = buildValues(clip.low, resolved), high = buildValues(clip.high, resolved);
  const bool lowLeads = !clip.low.axes.empty();
  const Value leader = lowLeads ? low : high;
  Value &other = lowLeads ? high : low;
  if (clip.low.axes != clip.high.axes)
    other = b.createOrFold<tensor::SplatOp>(b.createOrFold<tensor::ExtractOp>(other, ValueRange()),
                                            leader.getType(),
                                            buildDynamicExtents(b, b.getLoc(), leader));
  else if (other.getType() != leader.getType())
    other = tensor::CastOp::create(b, leader.getType(), other);
  return ClipOp::create(b, source.getType(), source, low, high,
                        lowLeads ? clip.low.axes : clip.high.axes);
}

Value StepBuilder::build(const core::ResolvedStep &resolved, Value source) {
  if (!core::is_arithmetic(resolved.step))
    if (const Value resized = buildResizing(b, request, resolved.index, source, symbols))
      return resized;
  auto same = cast<RankedTensorType>(source.getType());
  RankedTensorType type = same.clone(toStaticShape(request.result_of(resolved.index).shape));
  const auto spelled = [&]<typename Op>(Op, const core::Step &step) -> Value {
    return Op::create(b, type, source, spellingOf(step));
  };
  return core::match(
      resolved.step,
      [&](const core::Permute &permute) -> Value {
        return PermuteOp::create(b, source, permute.axes);
      },
      [&](const core::Flip &flip) -> Value { return FlipOp::create(b, same, source, flip.axes); },
      [&](const core::Reshape &reshape) -> Value {
        return ReshapeOp::create(b, source, buildShape(b, b.getLoc(), reshape.shape, symbols));
      },
      [&](const core::Slice &slice) { return spelled(SliceOp(), slice); },
      [&](const core::Unslice &unslice) { return spelled(UnsliceOp(), unslice.slice); },
      [&](const core::Pad &pad) {
        return core::as<core::Pad::ToMultiple>(pad.amount) ? spelled(PadToOp(), pad)
                                                           : spelled(PadOp(), pad);
      },
      [&](const core::Unpad &unpad) { return spelled(UnpadOp(), unpad); },
      [&](const core::Roll &roll) -> Value {
        return RollOp::create(b, same, source, roll.shifts, roll.axes);
      },
      [&](const core::Broadcast &) -> Value { return BroadcastOp::create(b, type, source); },
      [&](const core::Repeat &repeat) -> Value {
        return RepeatOp::create(b, type, source, repeat.count, repeat.axis);
      },
      [&](const core::Sum &sum) -> Value { return SumOp::create(b, type, source, sum.axes); },
      [&](const core::Bitcast &bitcast) -> Value {
        return BitcastOp::create(b, type.clone(fromElementType(b.getContext(), bitcast.to)),
                                 source);
      },
      [&](const core::Cast &cast) -> Value {
        return CastOp::create(b, same.clone(fromElementType(b.getContext(), cast.to)), source);
      },
      [&](const core::Scale &scale) -> Value { return ScaleOp::create(b, source, scale.factor); },
      [&](const core::Conjugate &) -> Value { return ConjugateOp::create(b, same, source); },
      [&](const core::Round &) -> Value { return RoundOp::create(b, same, source); },
      [&](const core::Clip &clip) { return buildClip(clip, resolved, source); },
      [&](const core::Combine &combine) {
        const Value values = buildValues(combine.values, resolved);
        const auto by = [&]<typename Op>(Op) -> Value {
          return Op::create(b, same, source, values, combine.values.axes);
        };
        using enum core::Combine::Op;
        return combine.op == scale    ? by(MultiplyOp())
               : combine.op == divide ? by(DivideOp())
               : combine.op == offset ? by(OffsetOp())
                                      : by(SubtractOp());
      });
}

} // namespace

core::Step PermuteOp::toStep(const StepContext &) { return core::Permute{getAxes().vec()}; }
core::Step FlipOp::toStep(const StepContext &) { return core::Flip{getAxes().vec()}; }
core::Step SliceOp::toStep(const StepContext &) { return parseStep(*this); }
core::Step PadOp::toStep(const StepContext &) { return parseStep(*this); }
core::Step PadToOp::toStep(const StepContext &) { return parseStep(*this); }
core::Step UnpadOp::toStep(const StepContext &) { return parseStep(*this); }
core::Step RollOp::toStep(const StepContext &) { return core::Roll{getShifts(), getAxes()}; }
core::Step SumOp::toStep(const StepContext &) { return core::Sum{getAxes()}; }
core::Step ScaleOp::toStep(const StepContext &) { return core::Scale{getFactor()}; }
core::Step ConjugateOp::toStep(const StepContext &) { return core::Conjugate{}; }
core::Step RoundOp::toStep(const StepContext &) { return core::Round{}; }

core::Step ReshapeOp::toStep(const StepContext &context) {
  core::Reshape reshape;
  auto extent = getExtents().begin();
  for (const int64_t size : getType().getShape())
    reshape.shape.push_back(ShapedType::isDynamic(size) ? context.extent(*extent++) : size);
  return reshape;
}

core::Step UnsliceOp::toStep(const StepContext &context) {
  return core::Unslice{withSymbolsOf(context.sourceShape, getType()),
                       *core::as<core::Slice>(parseStep("slice", getSpelling(), getType()))};
}

core::Step BroadcastOp::toStep(const StepContext &) {
  core::Broadcast broadcast;
  for (const int64_t extent : getType().getShape())
    broadcast.shape.emplace_back(ShapedType::isDynamic(extent) ? -1 : extent);
  return broadcast;
}

core::Step RepeatOp::toStep(const StepContext &) {
  return core::Repeat{getCountAttr().getInt(), getAxisAttr().getInt()};
}

core::Step BitcastOp::toStep(const StepContext &) {
  if (getElementTypeOrSelf(getSource()).isInteger(1) || getType().getElementType().isInteger(1))
    core::fail(core::Fault::type, "bitcast: i1 has no fixed bytes; use a cast");
  return core::Bitcast{*toElementType(getType().getElementType())};
}

core::Step CastOp::toStep(const StepContext &) {
  return core::Cast{*toElementType(getType().getElementType())};
}

core::Step MultiplyOp::toStep(const StepContext &context) {
  return toCombine(*this, core::Combine::Op::scale, context);
}
core::Step DivideOp::toStep(const StepContext &context) {
  return toCombine(*this, core::Combine::Op::divide, context);
}
core::Step OffsetOp::toStep(const StepContext &context) {
  return toCombine(*this, core::Combine::Op::offset, context);
}
core::Step SubtractOp::toStep(const StepContext &context) {
  return toCombine(*this, core::Combine::Op::subtract, context);
}
core::Step ClipOp::toStep(const StepContext &context) {
  return core::Clip{context.values(getLow(), getAxes()), context.values(getHigh(), getAxes())};
}

Value buildSteps(OpBuilder &builder, Location loc, const core::Request &request, Value source,
                 ValueRange symbols, ValueRange operands) {
  StepBuilder steps(builder, loc, request, symbols, operands);
  for (const core::ResolvedStep &resolved : core::resolve_waiting_scales(request)) {
    source = steps.build(resolved, source);
    Operation *op = source.getDefiningOp();
    if (isStep(op) && !isRearrangement(op) &&
        toStaticShape(requestOf(op).output().shape) !=
            cast<ShapedType>(source.getType()).getShape())
      core::fail(core::Fault::input, to_string(resolved.step),
                 ": a dynamic extent does not follow from those of the source");
  }
  return source;
}

LogicalResult expandFused(Operation *root) {
  const WalkResult walk = root->walk([](FusedOp fused) -> WalkResult {
    const Location loc = fused.getLoc();
    IRRewriter rewriter(fused);
    try {
      const core::Request request = requestOf(fused);
      Value result =
          buildSteps(rewriter, loc, request, fused.getSource(),
                     buildSymbols(rewriter, loc, request, fused.getSource()), fused.getValues());
      // The text of a request does not tell `si8` from `i8`, or one opaque type from another.
      if (result.getType() != fused.getType() && request.output().element.is_opaque())
        result = BitcastOp::create(rewriter, loc, fused.getType(), result);
      else if (result.getType() != fused.getType())
        result = CastOp::create(rewriter, loc, fused.getType(), result);
      rewriter.replaceOp(fused, result);
      return success();
    } catch (const core::Error &error) {
      return fused.emitOpError("cannot be taken apart: ") << error.what();
    }
  });
  return failure(walk.wasInterrupted());
}

} // namespace mlir::reaxis

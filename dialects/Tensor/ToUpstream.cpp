// The reference lowering. It shares nothing with the buffer level, so each can check the other.

#include "dialects/IR/Chain.h"
#include "dialects/Tensor/Passes.h"
#include "dialects/Tensor/Point.h"
#include "dialects/Tensor/StepOps.h"
#include "runtime/core/request/cuts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_TOUPSTREAMPASS
#include "dialects/Tensor/Passes.h.inc"

namespace {

Value buildEmptyResult(OpBuilder &builder, Operation *op) {
  return tensor::EmptyOp::create(builder, op->getLoc(), op->getResult(0).getType(),
                                 buildResultExtents(builder, op));
}

/// A `linalg.generic` over `empty` that yields `element` of the elements of `inputs`.
Value buildGeneric(OpBuilder &builder, Operation *op, Value empty, ValueRange inputs,
                   function_ref<Value(OpBuilder &, ValueRange)> element) {
  const int64_t rank = cast<ShapedType>(empty.getType()).getRank();
  const SmallVector<AffineMap> maps(inputs.size() + 1, builder.getMultiDimIdentityMap(rank));
  const SmallVector<utils::IteratorType> iterators(rank, utils::IteratorType::parallel);
  return linalg::GenericOp::create(builder, op->getLoc(), empty.getType(), inputs, empty, maps,
                                   iterators,
                                   [&](OpBuilder &body, Location loc, ValueRange elements) {
                                     linalg::YieldOp::create(body, loc, element(body, elements));
                                   })
      .getResult(0);
}

Value lowerElements(OpBuilder &builder, Operation *op, function_ref<Value(Scalars, Value)> map) {
  return buildGeneric(builder, op, buildEmptyResult(builder, op), op->getOperand(0),
                      [&](OpBuilder &body, ValueRange elements) {
                        return map(Scalars(body, op->getLoc()), elements.front());
                      });
}

Value lower(OpBuilder &builder, CastOp op) {
  const Type to = op.getType().getElementType();
  return lowerElements(builder, op, [&](Scalars s, Value x) { return s.convert(x, to); });
}

Value lower(OpBuilder &builder, ScaleOp op) {
  return lowerElements(builder, op, [&](Scalars s, Value x) { return s.scale(x, op.getFactor()); });
}

Value lower(OpBuilder &builder, ConjugateOp op) {
  return lowerElements(builder, op, [](Scalars s, Value x) { return s.conjugate(x); });
}

Value lower(OpBuilder &builder, PermuteOp op) {
  if (op.getAxes().empty())
    return op.getSource();
  return linalg::TransposeOp::create(builder, op.getLoc(), op.getSource(),
                                     buildEmptyResult(builder, op), op.getAxes())
      ->getResult(0);
}

Value gather(OpBuilder &builder, Operation *op, function_ref<Value(Point &)> element,
             Value empty = {}) {
  empty = empty ? empty : buildEmptyResult(builder, op);
  return buildGeneric(builder, op, empty, {}, [&](OpBuilder &body, ValueRange) {
    Point point(body, op, cast<ShapedType>(empty.getType()).getRank());
    return element(point);
  });
}

/// An op as a request, whose formulas it can work out.
struct Geometry {
  Geometry(OpBuilder &builder, Operation *op)
      : request(requestOf(op)),
        symbols(buildSymbols(builder, op->getLoc(), request, op->getOperand(0))) {}

  template <typename Kind>
  const Kind &step() const {
    return *core::as<Kind>(request.steps().front());
  }
  const core::Shape &from() const { return request.input().shape; }
  const core::Shape &to() const { return request.output().shape; }
  Value valueOf(Point &p, const core::Formula &formula) const {
    return getValueOrCreateConstantIndexOp(p.b, p.b.getLoc(),
                                           buildFormula(p.b, p.b.getLoc(), formula, symbols));
  }

  core::Request request;
  SmallVector<Value> symbols;
};

Value lower(OpBuilder &builder, FlipOp op) {
  return gather(builder, op, [&](Point &p) {
    for (const int64_t axis : op.getAxes())
      p.indices[axis] = p.mirrored(p.indices[axis], p.extent(op.getSource(), axis));
    return p.read(op.getSource(), p.indices);
  });
}

Value lower(OpBuilder &builder, SliceOp op) {
  const Geometry g(builder, op);
  return gather(builder, op, [&](Point &p) {
    SmallVector<Value> at;
    size_t kept = 0;
    for (auto [item, extent] : llvm::zip(g.step<core::Slice>().items, g.from())) {
      const bool drops = item.kind == core::Slice::Item::Kind::index;
      const core::Selection selection = core::select(item, extent, drops ? 1 : g.to()[kept]);
      Value place = g.valueOf(p, selection.first);
      if (!drops)
        place = p.plus(place, p.times(p.indices[kept++], selection.step));
      at.push_back(selection.is_reversed ? p.mirrored(place, g.valueOf(p, extent)) : place);
    }
    return p.read(op.getSource(), at);
  });
}

Value lower(OpBuilder &builder, UnsliceOp op) {
  const Geometry g(builder, op);
  return gather(builder, op, [&](Point &p) {
    SmallVector<Value> at;
    Value inside = p.always();
    for (auto [item, extent, index] :
         llvm::zip(g.step<core::Unslice>().slice.items, g.to(), p.indices)) {
      const bool drops = item.kind == core::Slice::Item::Kind::index;
      const core::Size count = drops ? 1 : g.from()[at.size()];
      const core::Selection selection = core::select(item, extent, count);
      const Value distance =
          p.minus(selection.is_reversed ? p.mirrored(index, g.valueOf(p, extent)) : index,
                  g.valueOf(p, selection.first));
      const Value step = p.index(selection.step), place = p.over(distance, step);
      inside = p.both(inside, p.isWithin(distance, g.valueOf(p, extent)));
      inside = p.both(inside, p.isWithin(p.modulo(distance, step), p.index(1)));
      inside = p.both(inside, p.isWithin(place, g.valueOf(p, count)));
      if (!drops)
        at.push_back(place);
    }
    return p.choose(
        inside, [&] { return p.read(op.getSource(), at); },
        p.constant(op.getType().getElementType(), 0));
  });
}

Value lowerPad(OpBuilder &builder, Operation *op) {
  using Mode = core::Pad::Mode;
  const Geometry g(builder, op);
  const core::Pad &pad = g.step<core::Pad>();
  const Value source = op->getOperand(0);
  return gather(builder, op, [&](Point &p) {
    Value inside = p.always();
    for (auto [axis, at] : llvm::enumerate(p.indices)) {
      const Value extent = g.valueOf(p, g.from()[axis]), zero = p.index(0);
      const Value last = p.minus(extent, p.index(1));
      at = p.minus(at, g.valueOf(p, core::width_before(pad, axis, g.from()[axis], g.to()[axis])));
      if (pad.mode == Mode::constant) {
        inside = p.both(inside, p.isWithin(at, extent));
      } else if (pad.mode == Mode::wrap) {
        at = p.modulo(p.plus(at, extent), extent);
      } else {
        const bool reflects = pad.mode == Mode::reflect;
        at = arith::MaxSIOp::create(p.b, at, reflects ? p.minus(zero, at) : zero);
        at = arith::MinSIOp::create(p.b, at, reflects ? p.minus(p.times(last, 2), at) : last);
      }
    }
    return p.choose(
        inside, [&] { return p.read(source, p.indices); },
        p.constant(getElementTypeOrSelf(source), pad.value));
  });
}

Value lower(OpBuilder &builder, PadOp op) { return lowerPad(builder, op); }
Value lower(OpBuilder &builder, PadToOp op) { return lowerPad(builder, op); }

Value lower(OpBuilder &builder, RollOp op) {
  const Geometry g(builder, op);
  return gather(builder, op, [&](Point &p) {
    for (auto [shift, axis] : llvm::zip(g.step<core::Roll>().shifts, g.step<core::Roll>().axes)) {
      const Value extent = g.valueOf(p, max(g.from()[axis], 1));
      const Value far = p.modulo(p.index(std::abs(shift)), extent);
      const Value ahead = shift < 0 ? far : p.minus(extent, far);
      p.indices[axis] = p.modulo(p.plus(p.indices[axis], ahead), extent);
    }
    return p.read(op.getSource(), p.indices);
  });
}

Value lower(OpBuilder &builder, BroadcastOp op) {
  return gather(builder, op, [&](Point &p) {
    const auto kept = MutableArrayRef(p.indices).take_back(op.getSource().getType().getRank());
    for (auto [axis, at] : llvm::enumerate(kept))
      at = arith::MinSIOp::create(p.b, at, p.minus(p.extent(op.getSource(), axis), p.index(1)));
    return p.read(op.getSource(), kept);
  });
}

Value lower(OpBuilder &builder, RepeatOp op) {
  const core::Repeat repeat = Geometry(builder, op).step<core::Repeat>();
  return gather(builder, op, [&](Point &p) {
    Value &at = p.indices[repeat.axis];
    at = p.over(at, p.index(std::max<int64_t>(repeat.count, 1)));
    return p.read(op.getSource(), p.indices);
  });
}

Value lower(OpBuilder &builder, BitcastOp op) {
  const Type to = op.getType().getElementType();
  const auto bitsIn = [](Type type) {
    return 4 * core::half_bytes_in(*toElementType(type)).factor;
  };
  const int64_t fromBits = bitsIn(getElementTypeOrSelf(op.getSource())), toBits = bitsIn(to);
  return gather(builder, op, [&](Point &p) {
    if (fromBits == toBits)
      return p.fromBits(p.toBits(p.read(op.getSource(), p.indices)), to);
    const Value last = p.indices.back();
    if (fromBits > toBits) {
      const Value parts = p.index(fromBits / toBits);
      p.indices.back() = p.over(last, parts);
      const Value whole = p.toBits(p.read(op.getSource(), p.indices));
      return p.fromBits(p.field(whole, p.times(p.modulo(last, parts), toBits), toBits), to);
    }
    SmallVector<Value> parts;
    for (int64_t part = 0; part < toBits / fromBits; ++part) {
      p.indices.back() = p.plus(p.times(last, toBits / fromBits), p.index(part));
      parts.push_back(p.toBits(p.read(op.getSource(), p.indices)));
    }
    return p.fromBits(p.joinBits(parts), to);
  });
}

Value lower(OpBuilder &builder, SumOp op) {
  const Type type = op.getType().getElementType();
  const Value source = op.getSource();
  const auto isSummed = [&](int64_t axis) { return llvm::is_contained(op.getAxes(), axis); };
  return gather(builder, op, [&](Point &p) {
    Value count = p.index(1);
    for (const int64_t axis : op.getAxes())
      count = p.b.createOrFold<arith::MulIOp>(count, p.extent(source, axis));
    const auto term = [&](Value number) {
      SmallVector<Value> at(op.getSource().getType().getRank()), kept = p.indices;
      for (int64_t axis = std::ssize(at); axis-- > 0;) {
        at[axis] = isSummed(axis) ? p.modulo(number, p.extent(source, axis)) : kept.pop_back_val();
        if (isSummed(axis))
          number = p.over(number, p.extent(source, axis));
      }
      return p.convert(p.read(source, at), p.working(type));
    };
    return p.convert(p.sum(p.working(type), count, term), type);
  });
}

/// The element of `source` inside its borders along `axis`, plus those of them that copy it.
Value foldBorders(Point &p, Value source, size_t axis, std::array<int64_t, 2> widths,
                  core::Pad::Mode mode) {
  const Type type = p.working(getElementTypeOrSelf(source));
  const Value at = p.indices[axis], before = p.index(widths[0]), after = p.index(widths[1]);
  const Value end = p.minus(p.extent(source, axis), after), extent = p.minus(end, before);
  const auto read = [&](Value place) {
    SmallVector<Value> indices = p.indices;
    indices[axis] = place;
    return p.convert(p.read(source, indices), type);
  };
  Value total = read(p.plus(at, before));
  for (const bool isBefore : {true, false}) {
    const Value start = isBefore ? p.index(0) : end, width = isBefore ? before : after;
    const Value inwards = isBefore ? at : p.mirrored(at, extent);
    if (widths[!isBefore] == 0)
      continue;
    if (mode == core::Pad::Mode::edge) {
      const auto border = [&](Value place) { return read(p.plus(start, place)); };
      total = p.choose(
          p.isWithin(inwards, p.index(1)), [&] { return p.add(total, p.sum(type, width, border)); },
          total);
      continue;
    }
    const Value outwards = mode == core::Pad::Mode::reflect ? p.minus(inwards, p.index(1))
                                                            : p.mirrored(inwards, extent);
    const Value place = p.plus(start, isBefore ? p.mirrored(outwards, width) : outwards);
    total = p.choose(p.isWithin(outwards, width), [&] { return p.add(total, read(place)); }, total);
  }
  return total;
}

Value lower(OpBuilder &builder, UnpadOp op) {
  const Geometry g(builder, op);
  const core::Pad &pad = g.step<core::Unpad>().pad;
  const Type type = op.getType().getElementType();
  core::Shape shape = g.from();
  Value value = op.getSource();
  for (auto [axis, widths] : llvm::enumerate(*core::as<core::Pad::Widths>(pad.amount))) {
    shape[axis] = g.to()[axis];
    const Value empty = tensor::EmptyOp::create(builder, op.getLoc(),
                                                buildShape(builder, op.getLoc(), shape, g.symbols),
                                                Scalars::working(type));
    value = gather(
        builder, op, [&](Point &p) { return foldBorders(p, value, axis, widths, pad.mode); },
        empty);
  }
  return gather(builder, op, [&](Point &p) { return p.convert(p.read(value, p.indices), type); });
}

Value valueAt(Point &p, Value values, ArrayRef<int64_t> axes) {
  return p.read(values, llvm::map_to_vector(axes, [&](int64_t axis) { return p.indices[axis]; }));
}

template <typename Arith, typename Op>
Value lowerCombine(OpBuilder &builder, Op op) {
  constexpr bool shifts = llvm::is_one_of<Arith, arith::AddFOp, arith::SubFOp>::value;
  return gather(builder, op, [&](Point &p) {
    const Value value = valueAt(p, op.getValues(), op.getAxes());
    return p.mapParts(
        p.read(op.getSource(), p.indices), [&](Value part, bool isImaginary) -> Value {
          return Arith::create(p.b, part,
                               shifts && isImaginary ? p.constant(part.getType(), 0) : value);
        });
  });
}

Value lower(OpBuilder &builder, MultiplyOp op) { return lowerCombine<arith::MulFOp>(builder, op); }
Value lower(OpBuilder &builder, DivideOp op) { return lowerCombine<arith::DivFOp>(builder, op); }
Value lower(OpBuilder &builder, OffsetOp op) { return lowerCombine<arith::AddFOp>(builder, op); }
Value lower(OpBuilder &builder, SubtractOp op) { return lowerCombine<arith::SubFOp>(builder, op); }

Value lower(OpBuilder &builder, ClipOp op) {
  return gather(builder, op, [&](Point &p) {
    const auto hold = [&](Value element, arith::CmpFPredicate beyond, Value bounds) {
      return p.mapParts(element, [&](Value part, bool) {
        return p.replaceIf(part, beyond, valueAt(p, bounds, op.getAxes()));
      });
    };
    return hold(hold(p.read(op.getSource(), p.indices), arith::CmpFPredicate::OLT, op.getLow()),
                arith::CmpFPredicate::OGT, op.getHigh());
  });
}

Value lower(OpBuilder &builder, RoundOp op) {
  return lowerElements(builder, op, [](Scalars s, Value x) {
    return s.mapParts(x, [&](Value part, bool) { return math::RoundEvenOp::create(s.b, part); });
  });
}

Value lower(OpBuilder &builder, ReshapeOp op) {
  const Location loc = op.getLoc();
  const auto reshape = [&](Type type, ArrayRef<OpFoldResult> shape) -> Value {
    const Value extents = tensor::FromElementsOp::create(
        builder, loc, getValueOrCreateConstantIndexOp(builder, loc, shape));
    return tensor::ReshapeOp::create(builder, loc, type, op.getSource(), extents);
  };
  if (op.getType().getRank() > 0)
    return reshape(op.getType(), buildResultShape(builder, op));
  // No tensor of extents describes rank 0.
  return tensor::CollapseShapeOp::create(
      builder, loc, op.getType(), reshape(op.getType().clone({1}), {builder.getIndexAttr(1)}),
      ArrayRef<ReassociationIndices>());
}

struct ToUpstreamPass : impl::ToUpstreamPassBase<ToUpstreamPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    if (failed(expandFused(getOperation())))
      return signalPassFailure();
    getOperation()->walk([&](StepInterface op) {
      rewriter.setInsertionPoint(op);
      Value lowered;
      forEachStepOp([&]<typename Op>(Op) {
        if (auto step = dyn_cast<Op>(op.getOperation()))
          lowered = lower(rewriter, step);
      });
      rewriter.replaceOp(op, lowered);
    });
  }
};

} // namespace
} // namespace mlir::reaxis

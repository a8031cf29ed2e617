#include "runtime/core/request/cutting.h"

#include "runtime/core/request/cuts.h"
#include "runtime/core/request/mosaic.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"

#include <ranges>

namespace reaxis::core {
namespace {

using Mode = Pad::Mode;

Shape with(Shape shape, size_t axis, Size extent) {
  shape[axis] = extent;
  return shape;
}

void place(Pieces &all, Pieces more, size_t axis, const Formula &first) {
  for (Piece &piece : more) {
    piece.spans[axis].start = piece.spans[axis].start + first;
    all.push_back(std::move(piece));
  }
}

Pieces flipped(Pieces pieces, size_t axis, const Formula &extent) {
  for (Piece &piece : pieces)
    flip(piece, axis, extent);
  return pieces;
}

/// `value` all across `shape`, but along `axis` only at `span`.
Piece fill(Mosaic &mosaic, const Shape &shape, size_t axis, Span span, Number value) {
  Piece piece = mosaic.fill(shape, value);
  for (Leg &leg : span.legs)
    leg.strides = {0};
  merge_legs(span.legs);
  piece.spans[axis] = std::move(span);
  return piece;
}

void permute(Mosaic &mosaic, const Permute &step, const Shape &result) {
  mosaic.edit_each(result, [&](Piece &piece) {
    const std::vector<Span> spans = piece.spans;
    for (size_t axis = 0; axis < spans.size(); ++axis)
      piece.spans[axis] = spans[step.axes[axis]];
    return true;
  });
}

void flip(Mosaic &mosaic, size_t axis) {
  mosaic.edit(mosaic.shape(), [&](Pieces &pieces) {
    pieces = flipped(pieces, axis, mosaic.shape()[axis]);
    return true;
  });
}

/// The `shape` that `slice` gives, with a unit axis for each one that it drops.
Shape with_dropped_axes(Shape shape, const Slice &slice) {
  for (size_t axis = 0; axis < slice.items.size(); ++axis)
    if (slice.items[axis].kind == Slice::Item::Kind::index)
      shape.insert(shape.begin() + ptrdiff_t(axis), 1);
  return shape;
}

void slice(Mosaic &mosaic, const Slice &step, const Shape &result) {
  const Shape counts = with_dropped_axes(result, step);
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    const Size extent = mosaic.shape()[axis], count = counts[axis];
    const auto [first, stride, is_reversed] = select(step.items[axis], extent, count);
    if (is_reversed)
      flip(mosaic, axis);
    if (count == extent)
      continue;
    mosaic.edit(with(mosaic.shape(), axis, count), [&](Pieces &pieces) {
      pieces = crop(pieces, axis, extent, first, (Formula(count) - 1) * stride + 1);
      return std::ranges::all_of(pieces, [&](Piece &piece) { return thin(piece, axis, stride); });
    });
  }
}

void unslice(Mosaic &mosaic, const Unslice &step) {
  mosaic.reshape(with_dropped_axes(mosaic.shape(), step.slice));
  for (size_t axis = step.shape.size(); axis-- > 0;) {
    const Size extent = step.shape[axis], count = mosaic.shape()[axis];
    const auto [first, stride, is_reversed] = select(step.slice.items[axis], extent, count);
    const Shape shape = with(mosaic.shape(), axis, extent);
    const Formula end = first + (stride == 1 ? count : max((Formula(count) - 1) * stride + 1, 0));
    if (count != extent)
      mosaic.edit(shape, [&](Pieces &pieces) {
        for (Piece &piece : pieces)
          stretch(piece, axis, stride);
        place(pieces, std::exchange(pieces, {}), axis, first);
        for (const Span &span : {Span{0, {{first, 1}}}, Span{end, {{extent - end, 1}}},
                                 Span{first + 1, {{Formula(count) - 1, stride}, {stride - 1, 1}}}})
          pieces.emplace_back(fill(mosaic, shape, axis, span, 0)).is_blank = true;
        return true;
      });
    if (is_reversed)
      flip(mosaic, axis);
  }
}

/// The last axis goes first, so that the borders of the others are whole rows.
void pad(Mosaic &mosaic, const Pad &step, const Shape &result) {
  for (size_t axis = result.size(); axis-- > 0;) {
    const Size extent = mosaic.shape()[axis];
    if (extent == result[axis])
      continue;
    const Shape shape = with(mosaic.shape(), axis, result[axis]);
    const std::array borders = borders_of(step, axis, extent, result[axis]);
    mosaic.edit(shape, [&](Pieces &pieces) {
      const Pieces inside = std::exchange(pieces, {});
      place(pieces, inside, axis, borders[0].width);
      for (const auto &[first, width, copied_first, copied_count] : borders) {
        if (width == 0)
          continue;
        if (step.mode == Mode::constant) {
          pieces.push_back(fill(mosaic, shape, axis, {first, {{width, 1}}}, step.value));
          continue;
        }
        Pieces copies = crop(inside, axis, extent, copied_first, copied_count);
        if (step.mode == Mode::edge)
          for (Piece &piece : copies)
            broadcast(piece, axis, width);
        place(pieces, step.mode == Mode::reflect ? flipped(copies, axis, width) : copies, axis,
              first);
      }
      return true;
    });
  }
}

/// Leaves `axis` with an extent of 1.
void take_sum(Piece &piece, size_t axis) {
  for (Leg &leg : std::exchange(piece.spans[axis], {}).legs)
    piece.summed.push_back({leg.count, 0, leg.strides});
}

/// The borders are added in place, in a workspace of the compute type.
void unpad(Mosaic &mosaic, const Pad &step, const Shape &result) {
  const ElementType type = mosaic.type();
  if (!type.is_complex() && compute_type(type) != type)
    mosaic.apply({{ElementOp::Kind::cast, compute_type(type)}});
  Sink sink = mosaic.spill();
  for (size_t axis = 0; axis < result.size(); ++axis) {
    const Size extent = mosaic.shape()[axis];
    const std::array borders = borders_of(step, axis, result[axis], extent);
    sink.place.offset = sink.place.offset + borders[0].width * sink.strides[axis];
    mosaic.edit(with(mosaic.shape(), axis, result[axis]), [&](Pieces &pieces) {
      for (const auto &[first, width, copied_first, copied_count] : borders) {
        Pieces border = crop(pieces, axis, extent, first, width), terms;
        if (step.mode == Mode::edge)
          for (Piece &piece : border)
            take_sum(piece, axis);
        place(terms, step.mode == Mode::reflect ? flipped(border, axis, width) : border, axis,
              copied_first);
        mosaic.add_to(terms, sink);
      }
      pieces = crop(pieces, axis, extent, borders[0].width, result[axis]);
      return true;
    });
  }
  mosaic.apply({{ElementOp::Kind::cast, type}});
}

void sum(Mosaic &mosaic, const Sum &step) {
  const Shape from = mosaic.shape();
  Shape units = from;
  Size term_count = 1;
  for (const int64_t axis : step.axes)
    term_count = term_count * std::exchange(units[axis], 1);
  mosaic.edit(units, [&](Pieces &pieces) {
    for (Piece &piece : pieces) {
      for (const int64_t axis : step.axes) {
        if (piece.computes() || count_of(piece.spans[axis].legs) != from[axis])
          return false;
        take_sum(piece, axis);
      }
      piece.is_blank = false;
    }
    pieces.emplace_back(mosaic.fill(units, 0)).guards = {1 - min(term_count, 1)};
    return true;
  });
  mosaic.settle();
}

/// Two halves that change places are one loop that runs backwards, and so stay one Piece.
bool exchange_halves(Pieces &pieces, const Shape &shape, size_t axis) {
  Shape halves = with(shape, axis, shape[axis].factor / 2);
  halves.insert(halves.begin() + ptrdiff_t(axis), 2);
  std::optional<Pieces> parts;
  if (pieces.size() == 1 && !pieces.front().is_packed)
    parts = reshape(pieces.front(), shape, halves);
  if (!parts || parts->size() != 1)
    return false;
  flip(parts->front(), axis, 2);
  parts = reshape(parts->front(), halves, shape);
  if (parts)
    pieces = std::move(*parts);
  return parts.has_value();
}

void roll(Mosaic &mosaic, size_t axis, int64_t shift) {
  const Size extent = mosaic.shape()[axis];
  const Formula turn = Formula(std::abs(shift)) % extent;
  const Formula cut = shift < 0 ? turn : extent - turn;
  mosaic.edit(mosaic.shape(), [&](Pieces &pieces) {
    if (extent.is_constant() && cut == extent - cut &&
        exchange_halves(pieces, mosaic.shape(), axis))
      return true;
    const Pieces all = std::exchange(pieces, {});
    place(pieces, crop(all, axis, extent, cut, extent - cut), axis, 0);
    place(pieces, crop(all, axis, extent, 0, cut), axis, extent - cut);
    return true;
  });
}

void broadcast(Mosaic &mosaic, const Shape &result) {
  Shape shape = mosaic.shape();
  shape.insert(shape.begin(), result.size() - shape.size(), 1);
  mosaic.reshape(shape);
  for (size_t axis = 0; axis < result.size(); ++axis)
    if (shape[axis] == 1)
      mosaic.edit_each(with(mosaic.shape(), axis, result[axis]), [&](Piece &piece) {
        broadcast(piece, axis, result[axis]);
        return true;
      });
  // A `?` axis is 1 or else as long as it should be, so its edge makes up any difference.
  pad(mosaic, {Pad::ToShape{}, Mode::edge}, result);
}

void repeat(Mosaic &mosaic, const Repeat &step, const Shape &result) {
  mosaic.edit_each(result, [&](Piece &piece) {
    stretch(piece, step.axis, step.count);
    add_copies(piece, step.axis, step.count);
    return true;
  });
}

class Cutter {
public:
  Cutter(const Request &request, CallForm form, bool unpacks)
      : request_(request), form_(form), steps_(resolve_waiting_scales(request)),
        operands_(list_operands(request)),
        mosaic_(request.input(), request.symbols().count(), unpacks) {}

  std::optional<Program> run() {
    const ResolvedStep *first_scale = scale_at(steps_, std::not_fn(is_movement));
    const ResolvedStep *final_scale = scale_at(std::views::reverse(steps_), makes_values);
    const ResolvedStep *alpha_scale = form_.alpha_first ? first_scale : final_scale;
    const auto scale = [&](const ResolvedStep *step) {
      has_computed_ = true;
      mosaic_.apply(
          {{ElementOp::Kind::scale, mosaic_.type()}, step ? as<Scale>(step->step)->factor : 1}, 0,
          step == alpha_scale);
    };
    const bool adds_scale = form_.scaled && !alpha_scale;
    if (adds_scale && form_.alpha_first)
      scale(nullptr);
    const bool ends_plainly =
        !final_scale && !form_.scaled && !form_.accumulate && !request_.output().strides_bytes;
    for (const ResolvedStep &step :
         std::span(steps_).first(ends_plainly ? count_needed() : steps_.size()))
      if (&step == first_scale && &step != final_scale)
        scale(&step);
      else if (&step != final_scale)
        take(step);

    if (form_.in_place && !mosaic_.has_spilled())
      mosaic_.spill();
    // Only the final scale's product enters a sum as it is, and so it must not meet a workspace.
    if (request_.output().strides_bytes)
      mosaic_.reshape(request_.output().shape);
    if (final_scale || (adds_scale && !form_.alpha_first))
      scale(final_scale);
    else if (form_.accumulate && has_computed_)
      mosaic_.settle();
    return mosaic_.finish(request_.output(),
                          request_.symbols().count() + request_.input().call_stride_count(),
                          form_.accumulate);
  }

private:
  static bool makes_values(const Step &step) {
    const Pad *pad = as<Pad>(step);
    return !is_movement(step) || (pad && pad->mode == Mode::constant) || as<Unslice>(step) ||
           as<Bitcast>(step);
  }

  /// The first of `steps` that `counts`, if it is a Scale.
  static const ResolvedStep *scale_at(const auto &steps, const auto &counts) {
    const auto found = std::ranges::find_if(steps, counts, &ResolvedStep::step);
    return found != steps.end() && as<Scale>(found->step) ? &*found : nullptr;
  }

  /// A dense destination has the same bytes without the last reshapes and bitcasts.
  size_t count_needed() const {
    size_t count = steps_.size();
    while (count > 0 &&
           (as<Reshape>(steps_[count - 1].step) || as<Bitcast>(steps_[count - 1].step)))
      --count;
    return count;
  }

  void compute(const Arithmetic &step, const Shape &shape) {
    for (const Operation &operation : operations_of(step, mosaic_.type())) {
      size_t operand = 0;
      if (operation.values) {
        mosaic_.reshape(shape);
        operand = std::ranges::find(operands_, operation.values->name, &Operand::name) -
                  operands_.begin();
      }
      mosaic_.apply(operation, operand);
      // It would otherwise turn the sign of a NaN that an earlier stage has tidied.
      if (operation.op.kind == ElementOp::Kind::conjugate && has_computed_ && mosaic_.has_spilled())
        mosaic_.settle();
      has_computed_ |= operation.op.kind != ElementOp::Kind::conjugate;
    }
  }

  void take(const ResolvedStep &resolved) {
    const Shape &from = request_.input_of(resolved.index).shape;
    const TensorType &type = request_.result_of(resolved.index);
    const Shape &to = type.shape;
    // A reshape waits for a step that needs its axes.
    if (!is_arithmetic(resolved.step) && !as<Reshape>(resolved.step))
      mosaic_.reshape(from);
    has_computed_ |= std::holds_alternative<Summation>(resolved.step);
    match(
        resolved.step, [&](const Permute &step) { permute(mosaic_, step, to); },
        [&](const Flip &step) {
          for (const int64_t axis : step.axes)
            flip(mosaic_, axis);
        },
        [](const Reshape &) {}, [&](const Slice &step) { slice(mosaic_, step, to); },
        [&](const Unslice &step) { unslice(mosaic_, step); },
        [&](const Pad &step) { pad(mosaic_, step, to); },
        [&](const Roll &step) {
          for (size_t index = 0; index < step.axes.size(); ++index)
            roll(mosaic_, step.axes[index], step.shifts[index]);
        },
        [&](const Broadcast &) { broadcast(mosaic_, to); },
        [&](const Repeat &step) { repeat(mosaic_, step, to); },
        [&](const Bitcast &) { mosaic_.bitcast(type); },
        [&](const Arithmetic &step) { compute(step, from); },
        [&](const Sum &step) { sum(mosaic_, step); },
        [&](const Unpad &step) { unpad(mosaic_, step.pad, to); });
  }

  const Request &request_;
  CallForm form_;
  std::vector<ResolvedStep> steps_;
  std::vector<Operand> operands_;
  Mosaic mosaic_;
  bool has_computed_ = false;
};

} // namespace

Program cut_into_stages(const Request &request, CallForm form) {
  if (request.symbols().count() + request.call_stride_count() > max_symbols)
    fail(Fault::input, "the request has more than the limit of ", max_symbols,
         " extents and strides that depend on the call");
  std::optional<Program> program = Cutter(request, form, false).run();
  return program ? std::move(*program) : Cutter(request, form, true).run().value();
}

} // namespace reaxis::core

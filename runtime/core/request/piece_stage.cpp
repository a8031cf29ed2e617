// A Problem counts in bytes, so the two halves of one are loops of their own. In the destination
// that is `halves`. In the source it is a loop that need not move, with an operand that says which
// half to take:
//
//     u4[4,6] transpose()    u4 [3:1:4:0, 2:0:2:1, 2:6:1:0] halves[2:3:0:0] take_half$

#include "runtime/core/request/piece_stage.h"

#include "runtime/core/request/operations.h"
#include "runtime/core/support/error.h"

namespace reaxis::core {
namespace {

bool is_odd(Size size) { return size.factor % 2 != 0; }

/// The loops of a Piece, whose steps are now strides in the sink.
struct PieceNest {
  PieceNest(const Piece &piece, const Sink &sink) : writes(sink.place) {
    for (size_t axis = 0; axis < piece.spans.size(); ++axis) {
      writes.offset = writes.offset + piece.spans[axis].start * sink.strides[axis];
      for (const Leg &leg : piece.spans[axis].legs)
        legs.push_back({leg.count, leg.step * sink.strides[axis], leg.strides});
    }
    merge_legs(legs);
  }

  /// Takes two steps of a leg with an even count, as a leg of their own.
  Leg take_pair(Leg &leg) const {
    const Leg pair{2, leg.step, leg.strides};
    leg.count = leg.count / 2;
    leg.step = leg.step * 2;
    for (Size &stride : leg.strides)
      stride = stride * 2;
    return pair;
  }

  bool writes_whole_bytes() const {
    return !legs.empty() && legs.back().step == 1 && legs.back().count % 2 == 0 &&
           writes.offset % 2 == 0 && std::ranges::count_if(legs, is_odd, &Leg::step) == 1;
  }

  /// Goes over to a destination of whole bytes. The last leg is then that of the halves.
  void pack() {
    if (!legs.empty()) {
      legs.push_back(take_pair(legs.back()));
      legs.back().step = 0;
      has_halves = true;
    }
    for (Leg &leg : legs)
      leg.step = *divide_exactly(leg.step, 2);
    writes.offset = writes.offset / 2;
  }

  /// Goes over to a source of whole bytes.
  bool unpack(Piece &piece) {
    Formula &offset = piece.places.front().offset;
    const Formula first_half = offset % 2;
    const auto reads_both = [](const Leg &leg) { return is_odd(leg.strides.front()); };
    auto odd = std::ranges::find_if(legs, reads_both);
    const bool alternates = odd != legs.end();
    if (alternates && (std::ranges::count_if(legs, reads_both) > 1 || odd->count % 2 != 0 ||
                       !odd->strides.front().is_constant() || !first_half.constant()))
      return false;
    const bool is_halves = has_halves && odd + 1 == legs.end();
    const bool moves_bytes =
        is_halves && odd->strides.front() == 1 && first_half == 0 && !piece.computes();
    if (moves_bytes) {
      legs.pop_back();
      has_halves = false;
    } else if (alternates && !is_halves) {
      const Leg pair = take_pair(*odd);
      legs.insert(odd + 1, pair);
    }
    for (Leg &leg : legs) {
      const int64_t half = reads_both(leg) ? *first_half.constant() : 0;
      if (!moves_bytes)
        leg.strides.insert(leg.strides.begin() + 1, reads_both(leg) ? 1 - 2 * half : 0);
      leg.strides.front() = {(leg.strides.front().factor + half) >> 1, leg.strides.front().symbols};
    }
    offset = offset / 2;
    if (moves_bytes)
      return true;
    piece.places.emplace(piece.places.begin() + 1, shifts_buffer, first_half);
    std::vector<ElementOp> &ops = piece.epilogue.ops;
    ops.insert(ops.begin(), {ElementOp::Kind::take_half, piece.epilogue.source, true});
    return true;
  }

  std::vector<Leg> legs;
  Place writes;
  bool has_halves = false;
};

/// Numbers the symbols of one Problem as they come, so that equal nests share a kernel.
class Renaming {
public:
  Loop loop(const Leg &leg) {
    Loop result{0, size(leg.strides.front()), size(leg.step)};
    uint64_t in_strides = leg.step.symbols | leg.strides.front().symbols;
    for (const Size stride : std::span(leg.strides).subspan(1)) {
      result.operand_strides_bytes.push_back(size(stride));
      in_strides |= stride.symbols;
    }
    result.extent = extent(leg.count, in_strides);
    return result;
  }

  std::vector<Formula> values;

private:
  Size size(Size given) {
    Size renamed = given.factor;
    for (uint64_t rest = given.symbols; rest != 0; rest &= rest - 1) {
      const Size symbol = Size::symbol(std::countr_zero(rest));
      const auto known = std::ranges::find(values, Formula(symbol));
      renamed = renamed *
                (known == values.end() ? add(symbol) : Size::symbol(int(known - values.begin())));
    }
    return renamed;
  }

  /// No product of a Problem's sizes may hold a symbol twice.
  Size extent(const Formula &count, uint64_t in_strides) {
    const std::optional<Size> plain = count.size();
    if (plain && (plain->symbols & (in_strides | in_extents_)) == 0) {
      in_extents_ |= plain->symbols;
      return size(*plain);
    }
    int64_t factor = 1;
    while (factor < 64 && count.divide_exactly(2 * factor))
      factor *= 2;
    return add(count / factor) * factor;
  }

  Size add(const Formula &value) {
    if (values.size() == max_symbols)
      fail(Fault::input, "one pass has more than the limit of ", max_symbols,
           " sizes that depend on the call");
    values.push_back(value);
    return Size::symbol(int(values.size()) - 1);
  }

  uint64_t in_extents_ = 0;
};

void move_to_lowest(Formula &offset, const Formula &count, Size stride) {
  if (stride.factor < 0)
    offset = offset + (count - 1) * stride;
}

} // namespace

bool fills_whole_bytes(const Piece &piece, const Sink &sink) {
  return piece.summed.empty() && PieceNest(piece, sink).writes_whole_bytes();
}

std::optional<Stage> make_stage(Piece piece, const Sink &sink, bool accumulate) {
  PieceNest nest(piece, sink);
  if (sink.is_packed)
    nest.pack();
  if (piece.is_packed && !nest.unpack(piece))
    return std::nullopt;

  piece.epilogue.accumulate = accumulate;
  drop_idle_casts(piece.epilogue);
  check_types(piece.epilogue);
  Problem problem{.src_element_bytes = piece.epilogue.source.bytes, .epilogue = piece.epilogue};
  Renaming renaming;
  const auto take = [&](const Leg &leg) {
    piece.guards.push_back(leg.count);
    move_to_lowest(nest.writes.offset, leg.count, leg.step);
    for (size_t place = 0; place < piece.places.size(); ++place)
      move_to_lowest(piece.places[place].offset, leg.count, leg.strides[place]);
    return renaming.loop(leg);
  };
  std::ranges::transform(nest.legs, std::back_inserter(problem.loops), take);
  std::ranges::transform(piece.summed, std::back_inserter(problem.summed), take);
  if (nest.has_halves) {
    problem.halves = problem.loops.back();
    problem.loops.pop_back();
  }
  std::erase_if(piece.guards, [](const Formula &guard) { return guard.constant().has_value(); });
  return Stage{.problem = canonicalise(std::move(problem)),
               .reads = piece.places.front(),
               .writes = nest.writes,
               .factors = std::move(piece.factors),
               .guards = std::move(piece.guards),
               .extents = std::move(renaming.values),
               .operands = {piece.places.begin() + 1, piece.places.end()},
               .is_blank = piece.is_blank};
}

} // namespace reaxis::core

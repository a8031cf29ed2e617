#include "runtime/core/request/piece.h"

#include <algorithm>
#include <ranges>

namespace reaxis::core {
namespace {

/// From the first index of `legs` to just past their last.
Formula reach_of(std::span<const Leg> legs) {
  Formula reach = 1;
  for (const Leg &leg : legs)
    reach = reach + (leg.count - 1) * leg.step;
  return reach;
}

/// Moves where the first point is read, but not where it lies, by `steps` of `leg`.
void advance(Piece &piece, const Leg &leg, const Formula &steps) {
  for (size_t place = 0; place < piece.places.size(); ++place)
    piece.places[place].offset = piece.places[place].offset + steps * leg.strides[place];
}

std::vector<Size> times(std::vector<Size> strides, Size factor) {
  for (Size &stride : strides)
    stride = stride * factor;
  return strides;
}

void keep(Piece piece, Pieces &kept) {
  for (Span &span : piece.spans)
    std::erase_if(span.legs, [](const Leg &leg) { return leg.count == 1; });
  std::erase_if(piece.guards, [](const Formula &guard) { return guard.constant() > 0; });
  if (!piece.is_empty())
    kept.push_back(std::move(piece));
}

/// The rows of its outermost leg that lie within `[low, high)` stay together. At most one on either
/// side lies partly within, and is cropped by the next leg.
void keep_between(const Piece &piece, size_t axis, const Formula &low, const Formula &high,
                  Pieces &kept) {
  const auto &[start, legs] = piece.spans[axis];
  if (legs.empty()) {
    Piece point = piece;
    point.guards.insert(point.guards.end(), {start - low + 1, high - start});
    return keep(std::move(point), kept);
  }
  const Leg &outer = legs.front();
  const Formula missed = ceil_div(max(low - start, 0), outer.step);
  const Formula room = max(high - start - reach_of(std::span(legs).subspan(1)) + outer.step, 0);
  const Formula begin = missed == 0 ? 0 : min(outer.count, missed);
  const Formula end = max(begin, min(outer.count, room / outer.step));
  const auto rows = [&](const Formula &first, const Formula &count) {
    Piece part = piece;
    advance(part, outer, first);
    part.spans[axis].start = start + first * outer.step;
    part.spans[axis].legs.front().count = count;
    return part;
  };
  const auto crop_row = [&](const Formula &row, const Formula &guard) {
    Piece part = rows(row, 1);
    part.spans[axis].legs.erase(part.spans[axis].legs.begin());
    part.guards.push_back(guard);
    if (legs.size() > 1 && !part.is_empty())
      keep_between(part, axis, low, high, kept);
  };
  crop_row(begin - 1, begin);
  keep(rows(begin, end - begin), kept);
  crop_row(end, outer.count - end);
}

/// Makes one axis of `axis` and the next, which has `inner_extent`.
void join_with_next(Piece &piece, size_t axis, Size inner_extent) {
  stretch(piece, axis, inner_extent);
  Span &outer = piece.spans[axis];
  const Span &inner = piece.spans[axis + 1];
  outer.start = outer.start + inner.start;
  outer.legs.insert(outer.legs.end(), inner.legs.begin(), inner.legs.end());
  merge_legs(outer.legs);
  piece.spans.erase(piece.spans.begin() + ptrdiff_t(axis) + 1);
}

/// The outermost leg of the axis after `axis` runs past that one's `width`. It becomes the rest of
/// its first row, whole rows, and the start of a last one.
bool wrap_rows(const Piece &piece, size_t axis, Size width, Pieces &parts) {
  const Span &inner = piece.spans[axis + 1];
  const Leg &leg = inner.legs.front();
  const std::optional<Size> per_row = divide_exactly(width, leg.step);
  const Formula phase = inner.start % leg.step;
  if (!per_row ||
      !(leg.step - phase - reach_of(std::span(inner.legs).subspan(1))).is_never_negative() ||
      std::ranges::any_of(leg.strides,
                          [&](Size stride) { return stride.symbols & per_row->symbols; }))
    return false;
  const Formula column = inner.start / leg.step, first_row = min(column, 1);
  const Formula head = column == 0 ? 0 : min(leg.count, (*per_row - column) % *per_row);
  const Formula row_count = (leg.count - head) / *per_row;

  const auto part = [&](const Formula &first, const Formula &count, const Formula &row) {
    Piece result = piece;
    advance(result, leg, first);
    result.spans[axis].start = result.spans[axis].start + row;
    result.spans[axis + 1].start = phase;
    result.spans[axis + 1].legs.front().count = count;
    return result;
  };
  Piece start = part(0, head, 0), rows = part(head, *per_row, first_row);
  start.spans[axis + 1].start = inner.start;
  rows.spans[axis].legs.push_back({row_count, 1, times(leg.strides, *per_row)});
  const Formula done = head + row_count * *per_row;
  keep(std::move(start), parts);
  keep(std::move(rows), parts);
  keep(part(done, leg.count - done, first_row + row_count), parts);
  return true;
}

/// Makes two axes of `axis`, of which the second has `width`.
bool split(Piece piece, size_t axis, Size width, Pieces &parts) {
  const Span whole = piece.spans[axis];
  Span outer{whole.start / width}, inner{whole.start % width};
  for (const Leg &leg : whole.legs) {
    const std::optional<Size> rows = divide_exactly(leg.step, width);
    if (rows && !inner.legs.empty())
      return false;
    (rows ? outer : inner).legs.push_back({leg.count, rows.value_or(leg.step), leg.strides});
  }
  piece.spans[axis] = outer;
  piece.spans.insert(piece.spans.begin() + ptrdiff_t(axis) + 1, inner);
  if (!inner.legs.empty() && !(width - inner.start - reach_of(inner.legs)).is_never_negative())
    return wrap_rows(piece, axis, width, parts);
  keep(std::move(piece), parts);
  return true;
}

/// For an axis of extent 1, whose legs have one step or none.
void take_legs_as_guards(Piece &piece, size_t axis) {
  for (const Leg &leg : std::exchange(piece.spans[axis], {}).legs)
    piece.guards.push_back(leg.count);
}

} // namespace

bool Piece::is_empty() const {
  const auto fails = [](const Formula &count) { return count.constant().value_or(1) <= 0; };
  return std::ranges::any_of(guards, fails) || std::ranges::any_of(summed, fails, &Leg::count) ||
         std::ranges::any_of(spans, [&](const Span &span) {
           return std::ranges::any_of(span.legs, fails, &Leg::count);
         });
}

int64_t Piece::weight() const {
  int64_t most = places.front().offset.weight();
  for (const Span &span : spans)
    most = std::max(most, span.start.weight() + count_of(span.legs).weight());
  return most + std::ssize(guards);
}

Piece whole_piece(ElementType type, const Shape &shape, Place place,
                  std::span<const Size> strides) {
  Piece piece{.places = {std::move(place)}, .epilogue = {type}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    piece.spans.push_back({0, {{shape[axis], 1, {strides[axis]}}}});
    merge_legs(piece.spans.back().legs);
  }
  return piece;
}

Formula count_of(std::span<const Leg> legs) {
  Formula count = 1;
  for (const Leg &leg : legs)
    count = count * leg.count;
  return count;
}

void merge_legs(std::vector<Leg> &legs) {
  for (Leg &inner : std::exchange(legs, {})) {
    if (inner.count == 1)
      continue;
    const std::optional<Size> count = inner.count.size();
    const auto follows = [&](Size outer, Size stride) {
      return divide_exactly(outer, *count) == stride;
    };
    if (count && !legs.empty() && follows(legs.back().step, inner.step) &&
        std::ranges::equal(legs.back().strides, inner.strides, follows)) {
      inner.count = legs.back().count * inner.count;
      legs.pop_back();
    }
    legs.push_back(std::move(inner));
  }
}

void flip(Piece &piece, size_t axis, const Formula &extent) {
  Span &span = piece.spans[axis];
  span.start = count_of(span.legs) == extent ? 0 : extent - span.start - reach_of(span.legs);
  for (Leg &leg : span.legs) {
    advance(piece, leg, leg.count - 1);
    leg.strides = times(leg.strides, -1);
  }
}

void stretch(Piece &piece, size_t axis, Size factor) {
  Span &span = piece.spans[axis];
  span.start = span.start * factor;
  for (Leg &leg : span.legs)
    leg.step = leg.step * factor;
}

void add_copies(Piece &piece, size_t axis, const Formula &count) {
  piece.spans[axis].legs.push_back({count, 1, std::vector<Size>(piece.places.size())});
  merge_legs(piece.spans[axis].legs);
}

void broadcast(Piece &piece, size_t axis, const Formula &extent) {
  take_legs_as_guards(piece, axis);
  add_copies(piece, axis, extent);
}

void add_place(Piece &piece, BufferId buffer, std::span<const Size> strides) {
  Formula offset;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    offset = offset + piece.spans[axis].start * strides[axis];
    for (Leg &leg : piece.spans[axis].legs)
      leg.strides.push_back(leg.step * strides[axis]);
  }
  for (Leg &leg : piece.summed)
    leg.strides.emplace_back(0);
  piece.places.emplace_back(buffer, offset);
}

Pieces crop(const Pieces &pieces, size_t axis, const Formula &extent, const Formula &first,
            const Formula &count) {
  if (count == extent)
    return pieces;
  Pieces kept;
  for (Piece piece : pieces) {
    Span &span = piece.spans[axis];
    if (span.legs.size() == 1 && span.legs.front().count == extent) {
      advance(piece, span.legs.front(), first);
      span.start = first;
      span.legs.front().count = count;
      keep(std::move(piece), kept);
    } else {
      keep_between(piece, axis, first, first + count, kept);
    }
  }
  for (Piece &piece : kept)
    piece.spans[axis].start = piece.spans[axis].start - first;
  return kept;
}

bool thin(Piece &piece, size_t axis, int64_t step) {
  Span &span = piece.spans[axis];
  const Formula skipped = (step - span.start % step) % step;
  const bool has_run = step > 1 && !span.legs.empty() && span.legs.back().step == 1;
  for (Leg &leg : std::span(span.legs).first(span.legs.size() - (has_run ? 1 : 0))) {
    const std::optional<Size> divided = divide_exactly(leg.step, step);
    if (!divided)
      return false;
    leg.step = *divided;
  }
  if (has_run) {
    Leg &run = span.legs.back();
    advance(piece, run, skipped);
    run.count = ceil_div(skipped == 0 ? run.count : max(run.count - skipped, 0), step);
    run.strides = times(run.strides, step);
  } else {
    piece.guards.push_back(1 - skipped);
  }
  span.start = (span.start + skipped) / step;
  merge_legs(span.legs);
  return true;
}

/// It takes the new axes from the innermost on, and joins old ones only as far as it must.
std::optional<Pieces> reshape(const Piece &piece, const Shape &from, const Shape &to) {
  Pieces parts = {piece};
  Shape rest = from;
  for (const Size extent : std::views::reverse(to)) {
    if (extent == 1) {
      for (Piece &part : parts)
        part.spans.emplace(part.spans.begin() + std::ssize(rest));
      continue;
    }
    for (; !divide_exactly(rest.back(), extent); rest.pop_back()) {
      for (Piece &part : parts)
        join_with_next(part, rest.size() - 2, rest.back());
      rest.end()[-2] = rest.end()[-2] * rest.back();
    }
    if (rest.back() == extent) {
      rest.pop_back();
      continue;
    }
    for (Piece &part : std::exchange(parts, {}))
      if (!split(std::move(part), rest.size() - 1, extent, parts))
        return std::nullopt;
    if (parts.size() > max_pieces)
      return std::nullopt;
    rest.back() = *divide_exactly(rest.back(), extent);
  }
  for (Piece &part : parts) {
    for (size_t axis = 0; axis < rest.size(); ++axis)
      take_legs_as_guards(part, axis);
    part.spans.erase(part.spans.begin(), part.spans.begin() + std::ssize(rest));
  }
  return parts;
}

} // namespace reaxis::core

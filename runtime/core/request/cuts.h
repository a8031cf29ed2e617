// Where each Cut takes its elements from, and the shape that it gives.

#pragma once

#include "runtime/core/request/request.h"

namespace reaxis::core {

/// What a Slice takes of one axis: every `step`th element from `first`, after a flip if it
/// `is_reversed`.
struct Selection {
  Formula first;
  int64_t step = 1;
  bool is_reversed = false;
};

/// For a checked `item` that makes `count` of `extent` elements.
Selection select(const Slice::Item &item, Size extent, Size count);

/// How much a checked `pad` puts before `axis`, which it takes from `extent` to `padded_extent`.
Formula width_before(const Pad &pad, size_t axis, Size extent, Size padded_extent);

/// One side of a padded axis, and the elements of the axis that it copies.
struct Border {
  Formula first, width;               ///< In the padded axis.
  Formula copied_first, copied_count; ///< In the other.
};

/// Before and after `axis`.
std::array<Border, 2> borders_of(const Pad &pad, size_t axis, Size extent, Size padded_extent);

/// The size of an element in half bytes.
Size half_bytes_in(ElementType type);

// Each of these checks its step as `check_step` does, and returns the shape of the result.

Shape sliced(const Shape &from, Slice &slice, Symbols &symbols);
Shape unsliced(const TensorType &from, Unslice &unslice, Symbols &symbols);
Shape padded(const TensorType &from, Pad &pad, Symbols &symbols);
Shape unpadded(const Shape &from, Pad &pad, Symbols &symbols);
Shape broadcast_to(const Shape &from, Shape to, Symbols &symbols);
Shape repeated(Shape from, Repeat &repeat);
Shape regrouped(const TensorType &from, ElementType to, Symbols &symbols);
void check_roll(const Shape &from, Roll &roll);

} // namespace reaxis::core

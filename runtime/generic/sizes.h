#pragma once

#include "runtime/core/support/size.h"

namespace reaxis::runtime::generic {

/// About how much one task moves.
inline constexpr int64_t task_bytes = 128 << 10;

/// The value of `size`. It wraps, since the strides of an empty tensor are not checked.
inline int64_t value_of(core::Size size, const int64_t *extents) {
  uint64_t value = size.factor;
  for (uint64_t rest = size.symbols; rest != 0; rest &= rest - 1)
    value *= extents[std::countr_zero(rest)];
  return static_cast<int64_t>(value);
}

/// From the lowest address of a loop to its first point.
inline int64_t first_offset(core::Size extent, core::Size stride, const int64_t *extents) {
  return stride.factor < 0 ? (1 - value_of(extent, extents)) * value_of(stride, extents) : 0;
}

} // namespace reaxis::runtime::generic

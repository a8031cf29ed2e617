// Tensors as plain lists of numbers, and what the ops of a random function do to them.

#pragma once

#include "tests/support/case.h"

namespace reaxis::test {

/// In row-major order.
struct DenseTensor {
  Numbers shape;
  std::vector<Value> elements;
};

/// Some of the elements of a tensor, with one number for each axis.
struct Window {
  Numbers offsets, extents, steps;
};

int64_t count_of(const Numbers &shape);
/// `list[axes[0]]`, `list[axes[1]]` and so on.
template <typename T>
std::vector<T> reordered(const std::vector<T> &list, const Numbers &axes) {
  std::vector<T> result;
  result.reserve(axes.size());
  for (const int64_t axis : axes)
    result.push_back(list[axis]);
  return result;
}

DenseTensor permuted(const DenseTensor &source, const Numbers &axes);
DenseTensor flipped(const DenseTensor &source, int64_t axis);
DenseTensor extracted(const DenseTensor &whole, const Window &window);
DenseTensor inserted(const DenseTensor &part, DenseTensor whole, const Window &window);

} // namespace reaxis::test

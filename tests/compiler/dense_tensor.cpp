#include "tests/compiler/dense_tensor.h"

#include <numeric>

namespace reaxis::test {
namespace {

Numbers strides_of(const Numbers &shape) {
  Numbers strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t(1),
                      std::multiplies());
  return strides;
}

/// The position of each element of a strided view, in row-major order.
Numbers positions(int64_t first, const Numbers &extents, const Numbers &strides) {
  Numbers result{first};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    Numbers longer;
    for (const int64_t start : result)
      for (int64_t index = 0; index < extents[axis]; ++index)
        longer.push_back(start + index * strides[axis]);
    result = longer;
  }
  return result;
}

Numbers positions(const Numbers &shape, const Window &window) {
  Numbers strides = strides_of(shape);
  int64_t first = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    first += window.offsets[axis] * strides[axis];
    strides[axis] *= window.steps[axis];
  }
  return positions(first, window.extents, strides);
}

} // namespace

int64_t count_of(const Numbers &shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t(1), std::multiplies());
}

DenseTensor permuted(const DenseTensor &source, const Numbers &axes) {
  const Numbers shape = reordered(source.shape, axes);
  const Numbers strides = reordered(strides_of(source.shape), axes);
  return {shape, reordered(source.elements, positions(0, shape, strides))};
}

DenseTensor flipped(const DenseTensor &source, int64_t axis) {
  Window window{Numbers(source.shape.size(), 0), source.shape, Numbers(source.shape.size(), 1)};
  window.offsets[axis] = source.shape[axis] - 1;
  window.steps[axis] = -1;
  return extracted(source, window);
}

DenseTensor extracted(const DenseTensor &whole, const Window &window) {
  return {window.extents, reordered(whole.elements, positions(whole.shape, window))};
}

DenseTensor inserted(const DenseTensor &part, DenseTensor whole, const Window &window) {
  auto element = part.elements.begin();
  for (const int64_t position : positions(whole.shape, window))
    whole.elements[position] = *element++;
  return whole;
}

} // namespace reaxis::test

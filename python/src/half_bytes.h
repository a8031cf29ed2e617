// Arrays and tensors hold 4-bit elements as their bytes.

#pragma once

#include <reaxis/reaxis.hpp>

#include <numeric>

namespace reaxis::python {

inline bool is_half_byte(DType type) {
  return type == REAXIS_I4 || type == REAXIS_U4 || type == REAXIS_F4E2M1;
}

/// That of the array for a tensor: `shape` itself, or for 4-bit elements their bytes.
inline std::vector<int64_t> stored_shape(DType type, std::span<const int64_t> shape) {
  if (!is_half_byte(type))
    return {shape.begin(), shape.end()};
  const int64_t count = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  return {count / 2 + count % 2};
}

} // namespace reaxis::python

// What CUDA's own headers would give a kernel. Building needs no toolkit.

#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): Clang's wrappers of standard headers use these.
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
// NOLINTEND(bugprone-reserved-identifier)

#include "runtime/cuda/generic/parameters.h"

// Clang's wrapper of <new> names its functions.
#include <cstdlib>

#define REAXIS_KERNEL extern "C" __attribute__((global, launch_bounds(block_threads))) void
#define REAXIS_INLINE __attribute__((device, always_inline)) inline

namespace reaxis::cuda::generic {

REAXIS_INLINE int thread_index() { return __nvvm_read_ptx_sreg_tid_x(); }

REAXIS_INLINE uint64_t block_index(uint64_t first_block) {
  return first_block + uint32_t(__nvvm_read_ptx_sreg_ctaid_x());
}

template <typename T>
REAXIS_INLINE auto &at(uint64_t address) {
  return *reinterpret_cast<__attribute__((address_space(1))) T *>(address);
}

/// Takes the lowest digit off `number`.
REAXIS_INLINE uint64_t take_digit(uint64_t &number, uint64_t radix) {
  const uint64_t rest = number / radix, digit = number - rest * radix;
  number = rest;
  return digit;
}

} // namespace reaxis::cuda::generic

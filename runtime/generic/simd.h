// Vectors that Clang and GCC lower for any architecture, and the choice of an ISA at run time.

#pragma once

#include "runtime/generic/block.h"

#include <cstring>

/// Code that is compiled once for each ISA must be inlined into the function that selects it.
#define REAXIS_INLINE __attribute__((always_inline))

namespace reaxis::runtime::generic {

/// Shuffles within this many bytes are cheap on every architecture.
inline constexpr int lane_bytes = 16;

template <typename T, int Bytes = lane_bytes>
struct VectorOf {
  using Type __attribute__((vector_size(Bytes))) = T;
};
template <typename T, int Bytes = lane_bytes>
using Vector = typename VectorOf<T, Bytes>::Type;

template <typename T>
REAXIS_INLINE inline T load(const std::byte *from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
REAXIS_INLINE inline void store(std::byte *to, const T &value) {
  std::memcpy(to, &value, sizeof value);
}

/// Calls `body(start)` for steps that cover `[0, count)`, which is at least one step. The last
/// overlaps the one before it rather than running over the end.
template <typename Body>
REAXIS_INLINE inline void cover(int64_t count, int64_t step, Body body) {
  const int64_t last = count - step;
#pragma GCC unroll 1
  for (int64_t start = 0; start < count; start += step)
    body(start < last ? start : last);
}

/// Calls `pick` with a zero of the unsigned type that has `bytes` bytes: 1, 2, 4 or 8.
template <typename Pick>
auto with_unsigned(int64_t bytes, Pick pick) {
  return bytes == 1   ? pick(uint8_t{})
         : bytes == 2 ? pick(uint16_t{})
         : bytes == 4 ? pick(uint32_t{})
                      : pick(uint64_t{});
}

#ifdef __x86_64__
template <typename Movement>
__attribute__((target("avx2"))) void move_with_avx2(const Block &block) {
  Movement::template move<2>(block);
}
#endif

/// `Movement::move<Lanes>`, compiled for the widest vectors that this CPU has.
template <typename Movement>
Mover best_mover() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return move_with_avx2<Movement>;
#endif
  return Movement::template move<1>;
}

} // namespace reaxis::runtime::generic

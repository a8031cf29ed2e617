// Seeded random requests. A seed gives the same cases with any standard library.

#pragma once

#include "tests/support/case.h"

#include <span>

namespace reaxis::test {

class Random {
public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits();
  /// Both ends are included.
  int64_t between(int64_t low, int64_t high);
  bool one_in(int64_t chances) { return between(1, chances) == 1; }
  template <typename T>
  T pick(const std::vector<T> &choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  Numbers permutation(size_t count);
  void fill(std::span<std::byte> bytes);

private:
  uint64_t state_;
};

/// What random cases may have. Each feature that is allowed turns up in some of them.
struct CaseOptions {
  int64_t min_elements = 0; ///< Empty tensors turn up only if this is 0.
  int64_t max_elements = 20'000;
  int64_t max_rank = 6;
  std::vector<Type> types; ///< By default all, and opaque ones of odd sizes.
  bool reshapes = true;
  bool strides = true; ///< Reordered, negative, with gaps, unaligned, and in a source zero.
  bool dynamic = true;
  bool arithmetic = false; ///< Casts, scales, conjugation, and the call's alpha and beta.
};

Case random_case(Random &random, const CaseOptions &options = {});

/// Strides under which no two elements overlap, unless `may_repeat` lets some be zero.
Numbers random_strides(Random &random, const Numbers &shape, int64_t element_bytes,
                       bool may_repeat);

} // namespace reaxis::test

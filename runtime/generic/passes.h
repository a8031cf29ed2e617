// Each core::Primitive as a loop that a compiler vectorises.

#pragma once

#include "runtime/core/kernel/lower_epilogue.h"

#include <cstddef>

namespace reaxis::runtime::generic {

struct Pass {
  /// Reads `count` real numbers, contiguous, and writes as many.
  using Function = void (*)(const std::byte *in, std::byte *out, int64_t count,
                            const std::byte *other);

  core::Primitive primitive;
  /// `other` is one complex factor. Null if this pass only has the next.
  Function with_factor = nullptr;
  /// `other` holds a second value for each number. Null if this pass takes none.
  Function with_each = nullptr;
};

/// It leaves out those that have nothing to do.
std::vector<Pass> choose_passes(const std::vector<core::Primitive> &primitives, bool is_complex);

/// Adds numbers of the compute type `type`.
Pass::Function sum_pass(core::ElementType type);

} // namespace reaxis::runtime::generic

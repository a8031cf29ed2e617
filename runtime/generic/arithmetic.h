// Carries out an Epilogue as a series of simple passes over a short run of elements.

#pragma once

#include "runtime/core/kernel/epilogue.h"
#include "runtime/generic/block.h"

namespace reaxis::runtime::generic {

class Arithmetic {
public:
  /// In elements. Four such runs of doubles lie on the stack.
  static constexpr int64_t longest_run(core::ElementType type) {
    return type.kind == core::ElementType::Kind::complex ? 128 : 256;
  }

  explicit Arithmetic(const core::Epilogue &epilogue);

  /// The Mover for blocks that point to an Arithmetic. Their runs may have any strides.
  static void move(const Block &block);

  struct Pass {
    /// Reads `count` real numbers, contiguous, and writes as many. `other` is the pass's factor or
    /// the second term of its sum.
    using Function = void (*)(const std::byte *in, std::byte *out, int64_t count,
                              const std::byte *other);
    Function run;
    int factor = -1; ///< Which of the call's factors it takes, if any.
  };

private:
  void move_run(const Block &block, const std::byte *src, std::byte *dst) const;

  core::ElementType source_;
  core::ElementType result_;
  std::vector<Pass> passes_;     ///< From the source to the result.
  std::vector<Pass> old_passes_; ///< From the destination to the term that accumulation adds.
};

} // namespace reaxis::runtime::generic

// Carries out the arithmetic of a Problem as a series of simple passes over a short run of points.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/generic/passes.h"

#include <array>

namespace reaxis::runtime::generic {

/// Where some points lie, at any stride.
struct Run {
  template <typename Byte>
  struct Stream {
    Byte *first;
    int64_t stride_bytes;
  };

  int64_t length;
  Stream<const std::byte> src;
  Stream<std::byte> dst;
  std::array<Stream<const std::byte>, core::max_operands> operands;
};

class Arithmetic {
public:
  /// `problem` has an epilogue, and must outlive this.
  explicit Arithmetic(const core::Problem &problem);

  int64_t longest_run() const { return longest_run_; }
  size_t operand_count() const { return operand_count_; }
  /// `run` locates the first term of any sum, and the first of any halves.
  void move(Run run, const core::KernelParams &params) const;

private:
  class Scratch;

  const std::byte *read(const Run &run, const core::KernelParams &params, Scratch &scratch) const;
  void add_terms(Run::Stream<const std::byte> src, int64_t length, size_t depth,
                 const int64_t *extents, Scratch &scratch, std::byte *total, bool &is_first) const;
  const std::byte *apply(const std::vector<Pass> &passes, const std::byte *in, const Run &run,
                         const double *factors, const std::byte *old, Scratch &scratch,
                         std::byte *last_out = nullptr) const;

  const core::Problem &problem_;
  int64_t parts_; ///< Of an element.
  size_t operand_count_;
  int64_t longest_run_;
  std::vector<Pass> passes_;     ///< From the source to the result.
  std::vector<Pass> old_passes_; ///< From the destination to the term that accumulation adds.
  std::vector<Pass> term_passes_, total_passes_; ///< To the type of a sum, and back.
};

} // namespace reaxis::runtime::generic

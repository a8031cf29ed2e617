// The precompiled kernel that runs any Problem, with the same bits as a compiled one.

#pragma once

#include "runtime/core/kernel/kernel.h"

#include <memory>

namespace reaxis::runtime {

/// Prepared once for a Problem. After that a call allocates nothing, throws nothing and may come
/// from any thread.
class GenericKernel {
public:
  /// `problem` need not be canonical.
  explicit GenericKernel(const core::Problem &problem);

  /// Has the contract of core::KernelFunction.
  int64_t operator()(const void *src, void *dst, const core::KernelParams *params,
                     int64_t first_task, int64_t end_task) const;

private:
  struct Prepared;
  std::shared_ptr<const Prepared> prepared_;
};

} // namespace reaxis::runtime

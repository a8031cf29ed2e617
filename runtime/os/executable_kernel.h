#pragma once

#include "runtime/core/kernel/kernel.h"

namespace reaxis::os {

/// A Kernel's image in pages of its own, which are never writable and executable at once.
class ExecutableKernel {
public:
  /// Throws if the image has no such entry, or the system refuses executable memory.
  explicit ExecutableKernel(const core::Kernel &kernel);
  ~ExecutableKernel();
  ExecutableKernel(const ExecutableKernel &) = delete;
  ExecutableKernel &operator=(const ExecutableKernel &) = delete;

  /// Callable for as long as this object lives.
  core::KernelFunction function() const { return function_; }
  const void *address() const { return pages_; }
  size_t mapped_bytes() const { return mapped_bytes_; }
  size_t stack_bytes() const { return stack_bytes_; }

private:
  void *pages_;
  size_t mapped_bytes_;
  size_t stack_bytes_;
  core::KernelFunction function_;
};

} // namespace reaxis::os

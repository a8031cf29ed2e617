// The compiler as the runtime sees it. Failures are thrown, and both outcomes are counted.

#pragma once

#include "runtime/format/protocol.h"

#include <functional>

namespace reaxis::runtime {

/// The right to use the one worker that the process keeps for compiling. Threads get it in turn.
class CompilerTurn {
public:
  CompilerTurn();
  ~CompilerTurn();
  CompilerTurn(const CompilerTurn &) = delete;
  CompilerTurn &operator=(const CompilerTurn &) = delete;

  core::Kernel compile(const core::KernelSpec &spec, core::Scope scope);
  /// Compiles a kernel again, with more schedules. Its time is counted, but it is not another
  /// kernel.
  core::Kernel complete(const core::KernelSpec &spec, core::Scope scope);
};

/// Searches in a worker of its own, so that no compile waits for it.
core::Kernel tune(const core::KernelSpec &spec, double seconds, const core::TrialCall &call,
                  const std::function<void(const Progress &)> &on_progress);

} // namespace reaxis::runtime

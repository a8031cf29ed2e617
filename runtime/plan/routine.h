#pragma once

#include "runtime/cache/kernel_slot.h"
#include "runtime/core/normalise.h"
#include "runtime/generic/generic_kernel.h"
#include "runtime/plan/options.h"

namespace reaxis::runtime {

/// A stage with its kernels.
struct Pass : core::Stage {
  GenericKernel generic;
  std::shared_ptr<KernelSlot> slot; ///< Null for the generic back end.
  bool from_memory = false;

  /// Null while the generic kernel has to serve.
  const Code *code() const { return slot ? slot->code() : nullptr; }
};

/// What a plan runs for one form of call.
class Routine {
public:
  /// Takes what the caches hold. It compiles only to follow `scheduling`.
  Routine(const core::Request &request, core::CallForm form, const Policy &policy,
          const Scheduling &scheduling = {});

  /// Asks for the missing kernels as the mode says. Throws where a back end that was asked for by
  /// name cannot have them.
  void request_kernels() const;
  /// Waits for them, and throws likewise.
  void wait() const;
  /// Offers the queue any that it once had no room for, lost in a fork, or may try again.
  void renew_requests() const;

  const std::vector<Pass> &passes() const { return passes_; }
  /// The workspaces and factors. Its `stages` have moved to `passes`.
  const core::Stages &needs() const { return needs_; }
  bool is_compiled() const;
  core::Backend tier() const;
  /// Empty if `pass` has its compiled kernel.
  std::string generic_reason(const Pass &pass) const;

private:
  void find_kernels(const Policy &policy, const Scheduling &scheduling);
  void check_outcome() const;

  core::Stages needs_;
  std::vector<Pass> passes_;
  core::Backend backend_;
  Mode mode_;
  mutable std::atomic<bool> requested_ = false;
};

} // namespace reaxis::runtime

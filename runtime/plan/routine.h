#pragma once

#include "runtime/cache/kernel_slot.h"
#include "runtime/core/request/program.h"
#include "runtime/generic/generic_kernel.h"
#include "runtime/plan/gpu_stage.h"
#include "runtime/plan/options.h"

namespace reaxis::runtime {

/// The kernels that can run one stage.
struct StageKernels {
  GenericKernel generic;
  std::shared_ptr<KernelSlot> slot; ///< Null for the generic back end.
  bool from_memory = false;
  std::unique_ptr<GpuStage> gpu; ///< Null on a CPU.

  /// Null while the generic kernel has to serve.
  const Code *code() const { return slot ? slot->code() : nullptr; }
};

/// What a plan runs for one form of call.
class Routine {
public:
  /// Takes what the caches hold. It compiles only to follow `scheduling`.
  Routine(core::Program program, const core::Target &target, core::Scope scope,
          const Policy &policy, const Scheduling &scheduling = {});

  /// Asks for the missing kernels as the mode says. Throws where a back end that was asked for by
  /// name cannot have them.
  void request_kernels() const;
  /// Waits for them, and throws likewise. On a GPU it also loads them.
  void wait() const;
  /// Offers the queue any that it once had no room for, lost in a fork, or may try again.
  void renew_requests() const;

  const core::Program &program() const { return program_; }
  /// For each stage of the program.
  const std::vector<StageKernels> &kernels() const { return kernels_; }
  const GpuConstants &gpu_constants() const { return *gpu_constants_; }
  /// For pointers with that alignment, whose first use asks for it as the mode says. Null while the
  /// generic kernel has to serve.
  const cuda::CompiledKernel *gpu_kernel(size_t stage, const core::Alignment &alignment) const;
  bool is_compiled() const { return holds(core::Scope::draft); }
  /// Whether no kernel is missing, nor any schedule that it would follow or try.
  bool is_complete() const { return holds(scope_); }
  /// Whether a kernel is neither there, nor refused, nor in the queue.
  bool has_unqueued_wish() const;
  core::BackendId tier() const;
  /// Empty if `stage` has its compiled kernel.
  std::string generic_reason(const StageKernels &stage) const;

private:
  void find_kernel(StageKernels &stage, const core::KernelSpec &spec, bool use_tuning) const;
  core::Kernel tune(size_t stage, const core::KernelSpec &spec, const Scheduling &scheduling) const;
  /// Throws if a back end that was asked for by name has no code in `slot`.
  void check_outcome(size_t stage, const KernelSlot &slot) const;
  std::string generic_reason(const KernelSlot &slot) const;
  void load_on_gpu() const;
  bool holds(core::Scope scope) const;
  bool is_unqueued_wish(const StageKernels &stage) const;

  core::Program program_;
  std::vector<StageKernels> kernels_;
  const cuda::Device *gpu_;
  std::optional<GpuConstants> gpu_constants_;
  core::BackendId backend_;
  Mode mode_;
  core::Scope scope_;
  mutable std::atomic<bool> requested_ = false;
};

} // namespace reaxis::runtime

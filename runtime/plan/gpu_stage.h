// What a Routine for a GPU has besides the kernels that it prepares.

#pragma once

#include "runtime/cache/kernel_slot.h"
#include "runtime/core/request/program.h"
#include "runtime/cuda/generic_kernel.h"

namespace reaxis::runtime {

class GpuStage {
public:
  /// `spec` is that of the prepared kernel.
  GpuStage(core::KernelSpec spec, bool use_tuning)
      : generic_(spec.problem), spec_(std::move(spec)), use_tuning_(use_tuning) {}
  ~GpuStage();

  const cuda::GenericKernel &generic() const { return generic_; }
  /// The slot of the kernel for pointers that are less aligned. Only the first use takes a lock.
  const std::shared_ptr<KernelSlot> &variant(core::Alignment alignment) const;
  /// Those that have been used.
  std::vector<std::shared_ptr<KernelSlot>> variants() const;

private:
  static constexpr size_t class_count = std::bit_width(uint64_t{core::max_alignment_bytes});

  cuda::GenericKernel generic_;
  core::KernelSpec spec_;
  bool use_tuning_;
  mutable std::array<std::atomic<const std::shared_ptr<KernelSlot> *>, class_count * class_count>
      variants_{};
};

/// The constant buffers of a Program, end to end.
struct GpuConstants {
  explicit GpuConstants(const core::Program &program);

  std::shared_ptr<const cuda::Image> image; ///< Null if there are none.
  std::vector<size_t> offsets_bytes;        ///< For each buffer.
};

} // namespace reaxis::runtime

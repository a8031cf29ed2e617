#pragma once

#include "runtime/core/request/in_place.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/operands.h"
#include "runtime/plan/routine.h"

#include <array>

namespace reaxis::runtime {

/// Where the two tensors of a call lie, given the value of each symbol and `?` stride.
struct Geometry {
  Geometry() = default;
  /// Throws if a size overflows or the destination overlaps itself.
  Geometry(const core::Request &request, std::span<const int64_t> symbols,
           std::span<const int64_t> strides_bytes = {});

  core::ByteRange src, dst;
  int64_t traffic_bytes = 0; ///< Read and written, saturating.
};

/// A validated request, with a Routine for each form in which it has been called. It may be used
/// from any number of threads.
class Plan {
public:
  /// Takes what the caches hold. `request_kernels` asks for the rest.
  Plan(core::Request request, const Policy &policy, const Scheduling &scheduling = {});
  ~Plan();
  Plan(const Plan &) = delete;
  Plan &operator=(const Plan &) = delete;

  /// The inverse or the adjoint of `from`, reading and writing by the strides that are given.
  Plan(const Plan &from, core::Reversal reversal,
       const std::optional<core::Strides> &src_strides_bytes,
       const std::optional<core::Strides> &dst_strides_bytes, const Policy &policy,
       const Scheduling &scheduling);

  void request_kernels() const { prepared_->request_kernels(); }
  /// Waits for the kernels of every form so far.
  void wait() const;

  /// The form that the policy names.
  const Routine &prepared() const { return *prepared_; }
  /// Made on first use, which in block mode waits for the compiler.
  const Routine &routine(bool scaled, bool accumulate) const {
    const Routine *known = routines_[scaled][accumulate].load(std::memory_order_acquire);
    return known ? *known : add_routine(scaled, accumulate);
  }

  const core::Request &request() const { return request_; }
  const Policy &policy() const { return policy_; }
  /// Null if it runs on the CPU.
  const cuda::Device *gpu() const { return gpu_; }
  /// Whether a call's alpha is conjugated and applied first.
  bool is_adjoint() const { return is_adjoint_; }
  /// Null if it follows the first schedule of `code`, which may itself be null.
  Learner *learner_of(const Code *code) const {
    return learns_ && code ? code->learner.get() : nullptr;
  }
  /// Whether it follows the first schedule of `code`, and waits for no other.
  bool settles_for(const Code &code) const { return code.scope >= scope() && !learner_of(&code); }
  core::Scope scope() const { return learns_ ? core::Scope::all : core::Scope::guess; }
  size_t symbol_count() const { return symbol_count_; }
  size_t call_stride_count() const { return call_stride_count_; }
  const std::vector<core::Operand> &operands() const { return operands_; }
  /// If it is for one buffer. The prepared Routine then has their kernels.
  const std::vector<core::InPlaceMove> &in_place_moves() const { return in_place_moves_; }
  /// Worked out once, and so of use only if a call gives no extents and no strides.
  const Geometry &fixed_geometry() const { return geometry_; }
  /// The slot of its one kernel, if a call with no options needs nothing but two pointers.
  const KernelSlot *plain_slot() const { return plain_slot_; }
  /// From those to what that kernel takes.
  int64_t plain_src_offset_bytes() const { return plain_src_offset_bytes_; }
  int64_t plain_dst_offset_bytes() const { return plain_dst_offset_bytes_; }

private:
  void prepare(const Scheduling &scheduling);
  void find_plain_slot();
  /// The request that this one is the `reversal` of, or null.
  const core::Request *forward_for(core::Reversal reversal) const {
    return forward_ && reversal_ == reversal ? &*forward_ : nullptr;
  }
  std::unique_ptr<Routine> make_routine(core::Program program,
                                        const Scheduling &scheduling = {}) const;
  core::Program program_for(bool scaled, bool accumulate) const;
  const Routine &add_routine(bool scaled, bool accumulate) const;

  const KernelSlot *plain_slot_ = nullptr;
  int64_t plain_src_offset_bytes_ = 0, plain_dst_offset_bytes_ = 0;
  Geometry geometry_;
  size_t symbol_count_ = 0, call_stride_count_ = 0;
  const Routine *prepared_ = nullptr;
  mutable std::array<std::array<std::atomic<const Routine *>, 2>, 2> routines_{};
  Policy policy_;
  const cuda::Device *gpu_ = nullptr;
  // The settings as they were when the plan was made.
  core::Target target_;
  bool learns_ = false;
  bool is_adjoint_ = false;
  core::Request request_;
  std::optional<core::Request> forward_; ///< What `request_` runs backwards, if it does.
  core::Reversal reversal_{};
  std::vector<core::Operand> operands_;
  std::vector<core::InPlaceMove> in_place_moves_;
};

} // namespace reaxis::runtime

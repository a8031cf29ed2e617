#pragma once

#include "runtime/core/request/call_values.h"
#include "runtime/os/float_mode.h"
#include "runtime/plan/plan.h"
#include "runtime/process/thread_pool.h"

namespace reaxis::runtime {

/// A kernel that needs no more stack than the generic one runs without a look at what is left.
inline constexpr size_t unchecked_stack_bytes = 12 << 10;

/// A stage bound to its buffers and to one of its kernels. The choice is made once, because two
/// kernels do not cut the work into the same tasks.
struct BoundStage {
  core::Arguments<core::CallValues> arguments;
  const GenericKernel *generic;
  const Code *code; ///< Null for the generic kernel.
  bool does_arithmetic;
  int64_t choice = 0; ///< Among the schedules of `code`.

  /// Gives the same bits on any thread, whatever its stack and its floating-point mode.
  int64_t run(int64_t first_task, int64_t end_task) const;
  int64_t task_count() const { return run(0, 0); }
  /// Goes over to the generic kernel if that is the choice, or if the extents are too short for the
  /// chosen schedule.
  void follow_choice();
};

/// One call of a Plan. Making it does every check and writes to no tensor; running it cannot fail,
/// but for what only a GPU's driver can tell. It borrows the plan, and the call's extents and
/// operands.
class Execution {
public:
  Execution(const Plan &plan, const void *src, void *dst, const reaxis_call &call);
  Execution(const Execution &) = delete;
  Execution &operator=(const Execution &) = delete;

  size_t stage_count() const { return stage_count_; }
  /// For the host to run as it likes, and so with no trials. At most once for each stage.
  BoundStage bind_for_host(size_t stage, core::StageStorage &storage);
  /// Returns whether every stage had compiled code for these extents.
  bool run(const reaxis_call &call);

private:
  BoundStage bind(size_t stage, core::StageStorage &storage);
  int64_t traffic_bytes(size_t index, const BoundStage &bound) const;
  void take_operands(const reaxis_call &call);
  void place_workspace(const reaxis_call &call);

  const Plan &plan_;
  const Routine *routine_;
  std::optional<core::CallValues> values_;
  size_t stage_count_ = 0;
  Geometry geometry_;
  int64_t workspace_bytes_ = 0;
  std::unique_ptr<std::byte[]> own_workspace_;
  core::SymbolValues symbols_;
  std::array<const void *, core::max_named_operands> operands_;
};

/// Runs one kernel of a plan for one buffer, on this thread.
void run_kernel(const Plan &plan, size_t stage, const std::byte *src, std::byte *dst,
                std::span<const int64_t> extents, int64_t traffic_bytes);

/// Checks and runs a call, and returns as Execution::run does.
bool run(const Plan &plan, const void *src, void *dst, const reaxis_call &call);

size_t workspace_bytes(const Plan &plan, const reaxis_call &call);

/// Below this, waking a second thread costs more than it saves.
inline constexpr int64_t min_parallel_traffic_bytes = 512 << 10;

/// How many of the `allowed` threads a call uses.
inline int64_t threads_for(int64_t traffic_bytes, int64_t allowed) {
  return std::clamp<int64_t>(traffic_bytes / (min_parallel_traffic_bytes / 2), 1,
                             std::min<int64_t>(allowed, max_threads));
}

inline bool ranges_meet(uintptr_t first, int64_t first_bytes, uintptr_t second,
                        int64_t second_bytes) {
  return second - first < uintptr_t(first_bytes) || first - second < uintptr_t(second_bytes);
}

/// Runs a call with no options, if that is one small compiled kernel on tensors that lie
/// apart. Otherwise it does nothing and returns false.
inline bool run_directly(const Plan &plan, const void *src, void *dst) {
  const KernelSlot *slot = plan.plain_slot();
  const Geometry &geometry = plan.fixed_geometry();
  const Code *code = slot ? slot->code() : nullptr;
  if (!code || !src || !dst || geometry.traffic_bytes >= min_parallel_traffic_bytes ||
      code->executable->stack_bytes() > unchecked_stack_bytes || !plan.settles_for(*code))
    return false;
  const uintptr_t from = uintptr_t(src) + geometry.src.lowest_offset_bytes;
  const uintptr_t to = uintptr_t(dst) + geometry.dst.lowest_offset_bytes;
  if (ranges_meet(from, geometry.src.span_bytes, to, geometry.dst.span_bytes))
    return false;
  static constexpr core::KernelParams no_params{};
  const os::DefaultFloatMode mode(code->does_arithmetic);
  code->executable->function()(static_cast<const std::byte *>(src) + plan.plain_src_offset_bytes(),
                               static_cast<std::byte *>(dst) + plan.plain_dst_offset_bytes(),
                               &no_params, 0, core::all_tasks);
  return true;
}

} // namespace reaxis::runtime

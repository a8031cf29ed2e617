#include "runtime/plan/routine.h"

#include "runtime/cache/compile_queue.h"
#include "runtime/core/kernel/stage_schedules.h"
#include "runtime/core/request/call_values.h"
#include "runtime/cuda/tuner.h"
#include "runtime/worker/compiler_client.h"

#include <algorithm>

namespace reaxis::runtime {
namespace {

using core::BackendId;
using core::Fault;

void check_scheduling(const Policy &policy, const Scheduling &scheduling) {
  const bool tunes = scheduling.tuning_seconds > 0;
  if (tunes && !scheduling.text.empty())
    core::fail(Fault::input, "give either a schedule or time to search for one, not both");
  if ((tunes || !scheduling.text.empty()) && policy.backend == BackendId::generic)
    core::fail(Fault::input, "the generic back end has no schedule to set or to tune");
  if (tunes && policy.mode == Mode::cache_only)
    core::fail(Fault::input, "tuning needs the compiler, which cache-only mode never starts");
}

} // namespace

Routine::Routine(core::Program program, const core::Target &target, core::Scope scope,
                 const Policy &policy, const Scheduling &scheduling)
    : program_(std::move(program)),
      gpu_(policy.gpu_index ? &cuda::Device::get(*policy.gpu_index) : nullptr),
      backend_(policy.backend), mode_(policy.mode), scope_(scope) {
  check_scheduling(policy, scheduling);
  const std::vector<core::Problem> problems = program_.problems();
  const auto schedules = scheduling.text.empty() || problems.empty()
                             ? std::vector<std::string>(problems.size())
                             : core::split_schedules(scheduling.text, problems, target);
  for (size_t index = 0; index < problems.size(); ++index) {
    StageKernels &stage = kernels_.emplace_back(StageKernels{GenericKernel(problems[index])});
    core::KernelSpec spec{problems[index], target, backend_, schedules[index]};
    if (gpu_) {
      spec.target.alignment = usual_alignment(program_.stages[index]);
      stage.gpu = std::make_unique<GpuStage>(spec, policy.use_tuning);
    }
    if (scheduling.tuning_seconds > 0)
      stage.slot = KernelSlot::adopt(spec, tune(index, spec, scheduling));
    else if (backend_ != BackendId::generic)
      find_kernel(stage, spec, policy.use_tuning);
  }
  if (gpu_)
    gpu_constants_.emplace(program_);
}

core::Kernel Routine::tune(size_t stage, const core::KernelSpec &spec,
                           const Scheduling &scheduling) const {
  const size_t count = program_.stages.size();
  const double seconds = scheduling.tuning_seconds / double(count);
  const auto report = [&](const Progress &p) {
    if (scheduling.on_progress)
      scheduling.on_progress({sizeof(reaxis_progress), stage, count, p.candidates_tried,
                              p.elapsed_seconds, p.default_seconds, p.best_seconds});
  };
  core::TrialCall call = scheduling.trial;
  if (!call.extents.empty()) {
    core::StageStorage storage;
    core::CallValues values(program_, scheduling.trial.extents);
    values.storage = &storage;
    const int64_t *extents = values.extents(program_.stages[stage]);
    call.extents.assign(extents, extents + spec.problem.symbol_count());
    // A stage that these extents leave idle is tuned for the calls that need it.
    if (evaluate(spec.problem.element_count(), call.extents) <= 0)
      call.extents.clear();
  }
  return gpu_ ? cuda::tune(*gpu_, spec, seconds, call, report)
              : runtime::tune(spec, seconds, call, report);
}

void Routine::find_kernel(StageKernels &stage, const core::KernelSpec &spec,
                          bool use_tuning) const {
  KernelSlot::Found found = KernelSlot::find(spec, use_tuning);
  // With no compiler to follow a record, the planner's kernel is the next best.
  if (mode_ == Mode::cache_only && !found.slot->code() && found.slot->follows_record())
    if (auto untuned = KernelSlot::find(spec, false); untuned.slot->code())
      found = std::move(untuned);
  stage.slot = std::move(found.slot);
  stage.from_memory = found.from_memory;
  // Only the back end knows all that it declines, and the user is owed that answer now.
  if (!spec.schedule.empty() && mode_ != Mode::cache_only) {
    stage.slot->settle(scope_);
    if (const auto failure = stage.slot->failure(); failure && failure->fault() == Fault::input)
      throw core::Error(*failure);
  }
}

void Routine::request_kernels() const {
  // One-shot calls come here each time, from any number of threads.
  if (!requested_.load(std::memory_order_relaxed))
    requested_ = true;
  if (mode_ == Mode::background)
    renew_requests();
  else
    wait();
}

void Routine::wait() const {
  for (const StageKernels &stage : kernels_)
    if (stage.slot && mode_ != Mode::cache_only)
      stage.slot->settle(scope_);
  for (size_t index = 0; index < kernels_.size(); ++index)
    if (kernels_[index].slot)
      check_outcome(index, *kernels_[index].slot);
  if (gpu_)
    load_on_gpu();
}

void Routine::load_on_gpu() const {
  const cuda::CurrentDevice current(*gpu_);
  const auto load = [&, id = current.context_id()](const cuda::Image &image) {
    image.load(current, id);
  };
  if (gpu_constants_->image)
    load(*gpu_constants_->image);
  for (const StageKernels &stage : kernels_) {
    load(stage.code() ? stage.code()->on_gpu->image() : stage.gpu->generic().image());
    for (const std::shared_ptr<KernelSlot> &variant : stage.gpu->variants()) {
      if (mode_ != Mode::cache_only)
        variant->settle(scope_);
      if (const Code *code = variant->code())
        load(code->on_gpu->image());
    }
  }
}

const cuda::CompiledKernel *Routine::gpu_kernel(size_t stage,
                                                const core::Alignment &alignment) const {
  const Code *code = kernels_[stage].code();
  if (!code)
    renew_requests();
  if (!code || code->on_gpu->suits(alignment))
    return code ? &*code->on_gpu : nullptr;

  const std::shared_ptr<KernelSlot> &slot = kernels_[stage].gpu->variant(alignment);
  if (mode_ == Mode::block) {
    slot->settle(scope_);
    check_outcome(stage, *slot);
  } else if (mode_ == Mode::background && !slot->queued && !slot->is_settled(scope_)) {
    compile_queue::offer(slot, scope_);
  }
  code = slot->code();
  return code ? &*code->on_gpu : nullptr;
}

void Routine::renew_requests() const {
  if (mode_ != Mode::background || !requested_.load(std::memory_order_relaxed))
    return;
  for (const StageKernels &stage : kernels_)
    if (is_unqueued_wish(stage) && compile_queue::has_room())
      compile_queue::offer(stage.slot, scope_);
}

bool Routine::is_unqueued_wish(const StageKernels &stage) const {
  return stage.slot && !stage.slot->queued && !stage.slot->is_settled(scope_);
}

bool Routine::has_unqueued_wish() const {
  return std::ranges::any_of(kernels_,
                             [&](const StageKernels &stage) { return is_unqueued_wish(stage); });
}

void Routine::check_outcome(size_t stage, const KernelSlot &slot) const {
  if (backend_ == BackendId::automatic || slot.code())
    return;
  const auto failure = slot.failure();
  core::fail(failure ? failure->fault() : Fault::unavailable, "no ", to_string(backend_),
             " kernel for ", to_string(program_.stages[stage].problem), ": ", generic_reason(slot));
}

bool Routine::holds(core::Scope scope) const {
  return std::ranges::all_of(
      kernels_, [&](const StageKernels &stage) { return stage.slot && stage.slot->holds(scope); });
}

BackendId Routine::tier() const {
  if (kernels_.empty())
    return backend_ == BackendId::automatic ? BackendId::generic : backend_;
  return is_compiled() ? kernels_.back().code()->backend : BackendId::generic;
}

std::string Routine::generic_reason(const StageKernels &stage) const {
  return stage.slot ? generic_reason(*stage.slot) : "the generic back end was asked for";
}

std::string Routine::generic_reason(const KernelSlot &slot) const {
  if (const auto failure = slot.failure())
    return failure->what();
  if (slot.code())
    return "";
  if (mode_ == Mode::cache_only)
    return "no cache holds it, and the mode is cache-only";
  return slot.queued ? "it is being compiled" : "it waits for room in the compile queue";
}

} // namespace reaxis::runtime

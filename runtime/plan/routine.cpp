#include "runtime/plan/routine.h"

#include "runtime/cache/compile_queue.h"
#include "runtime/core/kernel/stage_schedules.h"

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
    : program_(std::move(program)), backend_(policy.backend), mode_(policy.mode), scope_(scope) {
  check_scheduling(policy, scheduling);
  for (const core::Stage &stage : program_.stages)
    kernels_.push_back({GenericKernel(stage.problem)});
  if (backend_ != BackendId::generic && !kernels_.empty())
    find_kernels(target, policy, scheduling);
}

void Routine::find_kernels(const core::Target &target, const Policy &policy,
                           const Scheduling &scheduling) {
  const std::vector<core::Problem> problems = program_.problems();
  const size_t count = problems.size();
  const auto schedules = scheduling.text.empty() ? std::vector<std::string>(count)
                                                 : core::split_schedules(scheduling.text, problems);
  for (size_t index = 0; index < count; ++index) {
    StageKernels &stage = kernels_[index];
    const core::KernelSpec spec{problems[index], target, backend_, schedules[index]};
    if (scheduling.tuning_seconds > 0) {
      stage.slot =
          KernelSlot::tune(spec, scheduling.tuning_seconds / double(count), [&](const Progress &p) {
            if (scheduling.on_progress)
              scheduling.on_progress({sizeof(reaxis_progress), index, count, p.candidates_tried,
                                      p.elapsed_seconds, p.default_seconds, p.best_seconds});
          });
      continue;
    }
    KernelSlot::Found found = KernelSlot::find(spec, policy.use_tuning);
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
  check_outcome();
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

void Routine::check_outcome() const {
  if (backend_ == BackendId::automatic || backend_ == BackendId::generic)
    return;
  for (size_t index = 0; index < kernels_.size(); ++index) {
    const StageKernels &stage = kernels_[index];
    if (stage.code())
      continue;
    const auto failure = stage.slot->failure();
    core::fail(failure ? failure->fault() : Fault::unavailable, "no ", to_string(backend_),
               " kernel for ", to_string(program_.stages[index].problem), ": ",
               generic_reason(stage));
  }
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
  if (!stage.slot)
    return "the generic back end was asked for";
  if (const auto failure = stage.slot->failure())
    return failure->what();
  if (stage.code())
    return "";
  if (mode_ == Mode::cache_only)
    return "no cache holds it, and the mode is cache-only";
  return stage.slot->queued ? "it is being compiled" : "it waits for room in the compile queue";
}

} // namespace reaxis::runtime

#include "runtime/plan/execution.h"

#include "runtime/process/settings.h"
#include "runtime/process/thread_pool.h"
#include "runtime/process/threads.h"

#include <algorithm>

namespace reaxis::runtime {
namespace {

using core::Fault;

/// Several shares for each thread, so that one which starts late or runs slowly holds up little.
constexpr int64_t shares_per_thread = 4;

struct CallFactors {
  std::complex<double> alpha, beta;

  CallFactors(const Plan &plan, const reaxis_call &call)
      : alpha(1), beta(plan.policy().accumulate ? 1 : 0) {
    if (call.alpha)
      alpha = {call.alpha->real, plan.is_adjoint() ? -call.alpha->imag : call.alpha->imag};
    if (call.beta)
      beta = {call.beta->real, call.beta->imag};
    if (alpha.imag() == 0 && beta.imag() == 0)
      return;
    const core::Request &request = plan.request();
    check("alpha", alpha, (plan.is_adjoint() ? request.input() : request.output()).element);
    check("beta", beta, request.output().element);
  }

  static void check(const char *name, std::complex<double> factor, core::ElementType type) {
    if (factor.imag() != 0 && !type.is_complex())
      core::fail(Fault::type, name, " is complex, but the elements are ", to_string(type));
  }

  const Routine &routine_of(const Plan &plan) const {
    return plan.routine(alpha != 1.0, beta != 0.0);
  }
};

std::span<const int64_t> checked_extents(const Plan &plan, const reaxis_call &call) {
  if (call.extent_count != plan.symbol_count() || (call.extent_count > 0 && !call.extents))
    core::fail(Fault::input, "the plan has ", plan.symbol_count(),
               " dynamic extents, but the call gives ", call.extents ? call.extent_count : 0);
  return {call.extents, call.extent_count};
}

void check_apart(const core::Request &request, std::span<const int64_t> extents, const void *src,
                 const void *dst) {
  if (!core::provably_disjoint(src, core::Layout(request.input(), extents), dst,
                               core::Layout(request.output(), extents)))
    core::fail(Fault::input, "the source and the destination overlap; use separate memory, or a "
                             "plan made for in-place use");
}

/// A range of tasks, in the form that a new thread takes.
struct TaskRange {
  const BoundStage &bound;
  int64_t first_task, end_task;
  int64_t task_count = 0;

  static void *run(void *self) {
    auto &[bound, first_task, end_task, task_count] = *static_cast<TaskRange *>(self);
    const auto &[has_elements, src, dst, factors] = bound.arguments;
    const core::KernelParams params{bound.extents, factors, bound.choice};
    const os::DefaultFloatMode mode(bound.does_arithmetic);
    if (has_elements)
      task_count = bound.code
                       ? bound.code->executable.function()(src, dst, &params, first_task, end_task)
                       : (*bound.generic)(src, dst, &params, first_task, end_task);
    return nullptr;
  }
};

struct Shares {
  BoundStage stage;
  int64_t task_count;
  int64_t share_count;

  int64_t first_task(int64_t share) const {
    return share * (task_count / share_count) + std::min(share, task_count % share_count);
  }
  static void run(void *self, size_t index) {
    const auto &shares = *static_cast<const Shares *>(self);
    const auto share = int64_t(index);
    shares.stage.run(shares.first_task(share), shares.first_task(share + 1));
  }
};

void run_in_parallel(const BoundStage &stage, int64_t threads, const reaxis_call &call) {
  const int64_t task_count = stage.task_count();
  Shares shares{stage, task_count, std::min(task_count, threads * shares_per_thread)};
  if (task_count <= 1)
    stage.run(0, core::all_tasks);
  else if (call.parallel_for)
    call.parallel_for(call.parallel_for_context, Shares::run, &shares, shares.share_count);
  else
    run_on_pool(int(std::min(threads, task_count)), Shares::run, &shares, shares.share_count);
}

int64_t useful_threads(int64_t traffic_bytes, const Policy &policy, const reaxis_call &call) {
  if (traffic_bytes < min_parallel_traffic_bytes)
    return 1;
  const int64_t allowed = call.threads > 0     ? call.threads
                          : policy.threads > 0 ? policy.threads
                                               : default_thread_count();
  return std::min(
      {allowed, int64_t{max_threads}, traffic_bytes / (min_parallel_traffic_bytes / 2)});
}

} // namespace

int64_t BoundStage::run(int64_t first_task, int64_t end_task) const {
  TaskRange range{*this, first_task, end_task};
  const size_t stack_bytes = code ? code->executable.stack_bytes() : 0;
  if (stack_bytes <= unchecked_stack_bytes || has_stack_for(stack_bytes))
    TaskRange::run(&range);
  else
    run_on_larger_stack(stack_bytes, TaskRange::run, &range);
  return range.task_count;
}

Execution::Execution(const Plan &plan, const void *src, void *dst, const reaxis_call &call)
    : plan_(plan) {
  const std::span<const int64_t> extents = checked_extents(plan, call);
  const Geometry geometry =
      extents.empty() ? plan.fixed_geometry() : Geometry(plan.request(), extents);
  const os::DefaultFloatMode mode(call.alpha || call.beta);
  const CallFactors factors(plan, call);
  routine_ = &factors.routine_of(plan);
  if (geometry.dst.span_bytes == 0)
    return;
  if (!src || !dst)
    core::fail(Fault::input, "the ", src ? "destination" : "source", " is a null pointer");

  const uintptr_t from = uintptr_t(src) + geometry.src.lowest_offset_bytes;
  const uintptr_t to = uintptr_t(dst) + geometry.dst.lowest_offset_bytes;
  // In place, the first stage reads the whole source before the last one writes.
  if (!plan.policy().in_place &&
      ranges_meet(from, geometry.src.span_bytes, to, geometry.dst.span_bytes))
    check_apart(plan.request(), extents, src, dst);
  core::CallValues &values = values_.emplace(routine_->program(), extents);
  values.src = reinterpret_cast<const void *>(from);
  values.dst = reinterpret_cast<void *>(to);
  values.alpha = factors.alpha;
  values.beta = factors.beta;
  if (values.program.has_workspace())
    place_workspace(call, geometry);
  stage_count_ = values.program.stages.size();
  traffic_bytes_ = geometry.traffic_bytes;
}

void Execution::place_workspace(const reaxis_call &call, const Geometry &geometry) {
  const int64_t bytes = core::workspace_bytes(values_->program, values_->extents);
  const auto meets = [&](const void *lowest, const core::ByteRange &range) {
    return ranges_meet(uintptr_t(call.workspace), bytes, uintptr_t(lowest), range.span_bytes);
  };
  if (!call.workspace)
    own_workspace_.reset(new std::byte[bytes]);
  else if (call.workspace_bytes < size_t(bytes))
    core::fail(Fault::input, "the workspace has ", call.workspace_bytes,
               " bytes, but the call needs ", bytes);
  else if (meets(values_->src, geometry.src) || meets(values_->dst, geometry.dst))
    core::fail(Fault::input, "the workspace overlaps the source or the destination");
  values_->workspaces = call.workspace ? call.workspace : own_workspace_.get();
}

BoundStage Execution::bind(size_t stage) {
  const StageKernels &kernels = routine_->kernels()[stage];
  const Code *code = kernels.code();
  if (!code || code->scope < core::Scope::all)
    routine_->renew_requests();
  const bool does_arithmetic = values_->program.stages[stage].problem.epilogue.has_value();
  const os::DefaultFloatMode mode(does_arithmetic);
  return {core::bind(values_->program, stage, *values_), values_->extents.data(), &kernels.generic,
          code, does_arithmetic};
}

void Execution::follow_choice(BoundStage &bound) const {
  if (bound.choice == generic_choice ||
      (bound.code && !bound.code->reaches.empty() &&
       !bound.code->reaches[bound.choice].covers(values_->extents)))
    bound.code = nullptr;
}

BoundStage Execution::bind_for_host(size_t stage) {
  BoundStage bound = bind(stage);
  const int64_t threads = useful_threads(traffic_bytes_, plan_.policy(), {});
  if (const Learner *learner = plan_.learner_of(bound.code))
    if (const auto situation = situation_of(bound.arguments.dst, traffic_bytes_, threads))
      bound.choice = learner->best_choice(*situation);
  follow_choice(bound);
  return bound;
}

bool Execution::run(const reaxis_call &call) {
  const int64_t threads = useful_threads(traffic_bytes_, plan_.policy(), call);
  bool all_compiled = true;
  for (size_t index = 0; index < stage_count_; ++index) {
    BoundStage stage = bind(index);
    std::optional<Learner::Turn> turn;
    if (Learner *learner = plan_.learner_of(stage.code))
      if (const auto situation = situation_of(stage.arguments.dst, traffic_bytes_, threads))
        stage.choice = turn.emplace(*learner, *situation, traffic_bytes_).choice();
    follow_choice(stage);
    all_compiled &= stage.code || stage.choice == generic_choice;
    if (threads > 1)
      run_in_parallel(stage, threads, call);
    else
      stage.run(0, core::all_tasks);
  }
  return all_compiled;
}

bool run(const Plan &plan, const void *src, void *dst, const reaxis_call &call) {
  const bool is_plain = call.extent_count == 0 && !call.alpha && !call.beta;
  return (is_plain && run_directly(plan, src, dst)) || Execution(plan, src, dst, call).run(call);
}

size_t workspace_bytes(const Plan &plan, const reaxis_call &call) {
  const std::span<const int64_t> extents = checked_extents(plan, call);
  if (Geometry(plan.request(), extents).dst.span_bytes == 0)
    return 0;
  return core::workspace_bytes(CallFactors(plan, call).routine_of(plan).program(), extents);
}

} // namespace reaxis::runtime

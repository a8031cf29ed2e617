#include "runtime/api/boundary.h"
#include "runtime/api/options.h"
#include "runtime/cache/lessons.h"
#include "runtime/plan/execution.h"
#include "runtime/plan/one_shot.h"
#include "runtime/plan/tensor.h"

#include <algorithm>
#include <forward_list>

using namespace reaxis;
using namespace reaxis::runtime;

struct reaxis_plan {
  template <typename... Arguments>
  explicit reaxis_plan(const Arguments &...arguments)
      : plan(arguments...), request(plan.request()) {
    plan.request_kernels();
  }

  Plan plan;
  reaxis_request request;
};

struct reaxis_job {
  reaxis_job(const Plan &plan, const void *src, void *dst, const reaxis_call &call)
      : execution(plan, src, dst, with_own_extents(call)) {
    if (plan.gpu())
      core::fail(core::Fault::input, "a plan for a GPU makes no jobs; give its call a stream");
    if (plan.policy().one_buffer)
      core::fail(core::Fault::input,
                 "a plan for one buffer makes no jobs; give its call a parallel_for");
    for (size_t index = 0; index < execution.stage_count(); ++index)
      stages.push_back(execution.bind_for_host(index, storage.emplace_front()));
  }

  reaxis_call with_own_extents(reaxis_call call) {
    std::ranges::copy(required_list(call.extents, call.extent_count, "the list of extents"),
                      extents.begin());
    call.extents = extents.data();
    return call;
  }

  std::array<int64_t, core::max_rank> extents{};
  Execution execution;
  std::forward_list<core::StageStorage> storage;
  std::vector<BoundStage> stages;
};

namespace {

const Plan &plan_of(const reaxis_plan *plan) { return required(plan, "the plan").plan; }

reaxis_status reverse(const reaxis_plan *plan, core::Reversal reversal,
                      const int64_t *src_strides_bytes, const int64_t *dst_strides_bytes,
                      const reaxis_options *options, reaxis_plan **result) {
  return hand_over(result, [&] {
    const Plan &from = plan_of(plan);
    const auto strides = [](const int64_t *given, const core::TensorType &type) {
      return given ? std::optional(core::Strides(given, given + type.shape.size())) : std::nullopt;
    };
    const Policy inherited{.backend = from.policy().backend,
                           .mode = from.policy().mode,
                           .threads = from.policy().threads,
                           .in_place = from.policy().in_place,
                           .use_tuning = from.policy().use_tuning,
                           .one_buffer = from.policy().one_buffer};
    Policy policy = options ? read_policy(options, Mode::block) : inherited;
    if (policy.gpu_index && policy.gpu_index != from.policy().gpu_index)
      core::fail(core::Fault::input, "an inverse or an adjoint runs on the device of its plan, and "
                                     "the options name another");
    policy.gpu_index = from.policy().gpu_index;
    return new reaxis_plan(from, reversal, strides(src_strides_bytes, from.request().output()),
                           strides(dst_strides_bytes, from.request().input()), policy,
                           read_scheduling(options));
  });
}

/// Kept apart so that the quickest calls do not set up its large frame.
[[gnu::noinline]] reaxis_status run_checked(const reaxis_plan *plan, const void *src, void *dst,
                                            const reaxis_call *call) {
  return guarded([&] { run(plan_of(plan), src, dst, read_call(call)); });
}

void one_shot(const Operation &operation, const reaxis_tensor *src, const reaxis_tensor *dst,
              const reaxis_options *options, const reaxis_call *call) {
  run_one_shot(operation, required(src, "the source"), required(dst, "the destination"),
               read_one_shot_policy(options), read_call(call));
}

reaxis_origin origin_of(const StageKernels &stage, const Code &code) {
  return stage.from_memory ? REAXIS_ORIGIN_MEMORY
         : code.from_disk  ? REAXIS_ORIGIN_DISK
                           : REAXIS_ORIGIN_COMPILED;
}

} // namespace

bool runtime::runs_on_gpu(const reaxis_plan *plan) { return plan_of(plan).gpu(); }

reaxis_status reaxis_plan_create(const reaxis_request *request, const reaxis_options *options,
                                 reaxis_plan **plan) {
  return hand_over(plan, [&] {
    return new reaxis_plan(required(request, "the request").value,
                           read_policy(options, Mode::block), read_scheduling(options));
  });
}

reaxis_status reaxis_plan_inverse(const reaxis_plan *plan, const int64_t *src_strides_bytes,
                                  const int64_t *dst_strides_bytes, const reaxis_options *options,
                                  reaxis_plan **inverse) {
  return reverse(plan, core::Reversal::inverse, src_strides_bytes, dst_strides_bytes, options,
                 inverse);
}

reaxis_status reaxis_plan_adjoint(const reaxis_plan *plan, const int64_t *src_strides_bytes,
                                  const int64_t *dst_strides_bytes, const reaxis_options *options,
                                  reaxis_plan **adjoint) {
  return reverse(plan, core::Reversal::adjoint, src_strides_bytes, dst_strides_bytes, options,
                 adjoint);
}

void reaxis_plan_destroy(reaxis_plan *plan) {
  lessons::save();
  delete plan;
}

reaxis_status reaxis_plan_run(const reaxis_plan *plan, const void *src, void *dst,
                              const reaxis_call *call) {
  if (plan && !call && run_directly(plan->plan, src, dst))
    return REAXIS_OK;
  return run_checked(plan, src, dst, call);
}

reaxis_status reaxis_plan_run_tensors(const reaxis_plan *plan, const reaxis_tensor *src,
                                      const reaxis_tensor *dst, const reaxis_call *given) {
  return guarded([&] {
    const TensorSizes sizes(plan_of(plan).request(), required(src, "the source"),
                            required(dst, "the destination"));
    const auto extents = sizes.extents(), strides = sizes.strides_bytes();
    reaxis_call call = read_call(given);
    if (call.extent_count > 0 &&
        !std::ranges::equal(required_list(call.extents, call.extent_count, "the list of extents"),
                            extents))
      core::fail(core::Fault::input, "the extents of the call are not those of its tensors");
    if (call.stride_count > 0 &&
        !std::ranges::equal(
            required_list(call.strides_bytes, call.stride_count, "the list of strides"), strides))
      core::fail(core::Fault::input, "the strides of the call are not those of its tensors");
    call.extents = extents.data();
    call.extent_count = extents.size();
    call.strides_bytes = strides.data();
    call.stride_count = strides.size();
    run(plan->plan, src->data, dst->data, call);
  });
}

const reaxis_request *reaxis_plan_request(const reaxis_plan *plan) {
  return plan ? &plan->request : nullptr;
}

reaxis_status reaxis_plan_workspace_bytes(const reaxis_plan *plan, const reaxis_call *call,
                                          size_t *bytes) {
  return guarded([&] {
    required(bytes, "the place for the result") = workspace_bytes(plan_of(plan), read_call(call));
  });
}

reaxis_status reaxis_plan_wait(const reaxis_plan *plan) {
  return guarded([&] {
    plan_of(plan).wait();
    lessons::save();
  });
}

reaxis_backend reaxis_plan_tier(const reaxis_plan *plan) {
  return plan ? reaxis_backend(plan->plan.prepared().tier()) : REAXIS_BACKEND_GENERIC;
}

reaxis_status reaxis_plan_describe(const reaxis_plan *plan,
                                   void (*visit)(void *, const reaxis_stage_info *),
                                   void *context) {
  return guarded([&] {
    const Routine &routine = plan_of(plan).prepared();
    required(visit, "the visitor");
    for (size_t index = 0; index < routine.kernels().size(); ++index) {
      const StageKernels &stage = routine.kernels()[index];
      const std::string problem = to_string(routine.program().stages[index].problem);
      const std::string reason = routine.generic_reason(stage);
      reaxis_stage_info info{sizeof info,
                             problem.c_str(),
                             "",
                             reason.c_str(),
                             REAXIS_BACKEND_GENERIC,
                             REAXIS_ORIGIN_BUILT_IN,
                             0};
      const Code *code = stage.code();
      const Learner *learner = plan->plan.learner_of(code);
      const int64_t choice = learner ? learner->latest_choice() : 0;
      if (code)
        info = {sizeof info,
                problem.c_str(),
                code->schedules[choice == generic_choice ? 0 : choice].c_str(),
                choice == generic_choice ? "the generic kernel won the latest race" : "",
                reaxis_backend(code->backend),
                origin_of(stage, *code),
                code->image_bytes};
      visit(context, &info);
    }
  });
}

reaxis_status reaxis_warm(const reaxis_request *request, const reaxis_options *options) {
  return guarded([&] {
    const Plan plan(required(request, "the request").value, read_policy(options, Mode::block),
                    read_scheduling(options));
    plan.request_kernels();
    // This plan will never run, so it cannot offer a declined kernel again later.
    if (plan.prepared().has_unqueued_wish())
      plan.wait();
  });
}

reaxis_status reaxis_job_create(const reaxis_plan *plan, const void *src, void *dst,
                                const reaxis_call *call, reaxis_job **job) {
  return hand_over(job, [&] { return new reaxis_job(plan_of(plan), src, dst, read_call(call)); });
}

void reaxis_job_destroy(reaxis_job *job) { delete job; }

size_t reaxis_job_stage_count(const reaxis_job *job) { return job ? job->stages.size() : 0; }

int64_t reaxis_job_task_count(const reaxis_job *job, size_t stage) {
  return stage < reaxis_job_stage_count(job) ? job->stages[stage].task_count() : 0;
}

void reaxis_job_run(const reaxis_job *job, size_t stage, int64_t first_task, int64_t end_task) {
  first_task = std::max<int64_t>(first_task, 0);
  if (stage < reaxis_job_stage_count(job) && first_task < end_task)
    job->stages[stage].run(first_task, end_task);
}

reaxis_status reaxis_permute(const reaxis_tensor *src, const reaxis_tensor *dst,
                             const int64_t *axes, size_t count, const reaxis_options *options,
                             const reaxis_call *call) {
  return guarded([&] {
    one_shot(
        axes ? Operation{Operation::Kind::permute, required_list(axes, count, "the list of axes")}
             : Operation{Operation::Kind::reverse_axes},
        src, dst, options, call);
  });
}

reaxis_status reaxis_flip(const reaxis_tensor *src, const reaxis_tensor *dst, const int64_t *axes,
                          size_t count, const reaxis_options *options, const reaxis_call *call) {
  return guarded([&] {
    one_shot({Operation::Kind::flip, required_list(axes, count, "the list of axes")}, src, dst,
             options, call);
  });
}

reaxis_status reaxis_apply(const reaxis_tensor *src, const reaxis_tensor *dst, const char *steps,
                           const reaxis_options *options, const reaxis_call *call) {
  return guarded([&] {
    one_shot({Operation::Kind::text, {}, &required(steps, "the text")}, src, dst, options, call);
  });
}

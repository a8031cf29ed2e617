#include "runtime/plan/execution.h"

#include "runtime/generic/sizes.h"
#include "runtime/plan/gpu_execution.h"
#include "runtime/plan/in_place.h"
#include "runtime/plan/tensor.h"
#include "runtime/process/settings.h"
#include "runtime/process/thread_pool.h"
#include "runtime/process/threads.h"

#include <algorithm>

namespace reaxis::runtime {
namespace {

using core::Fault;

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

/// The value of each symbol of the plan's Program, which may need `storage`.
std::span<const int64_t> symbols_of(const Plan &plan, const reaxis_call &call,
                                    core::SymbolValues &storage) {
  if (call.extent_count != plan.symbol_count() || (call.extent_count > 0 && !call.extents))
    core::fail(Fault::input, "the plan has ", plan.symbol_count(),
               " dynamic extents, but the call gives ", call.extents ? call.extent_count : 0);
  if (call.stride_count != plan.call_stride_count() ||
      (call.stride_count > 0 && !call.strides_bytes))
    core::fail(Fault::input, "the plan has ", plan.call_stride_count(),
               " dynamic strides, but the call gives ", call.strides_bytes ? call.stride_count : 0);
  const auto extents =
      plan.request().symbols().evaluate({call.extents, call.extent_count}, storage);
  if (call.stride_count == 0)
    return extents;
  std::ranges::copy(std::span(call.extents, call.extent_count), storage.begin());
  std::copy_n(call.strides_bytes, call.stride_count, storage.begin() + std::ssize(extents));
  return std::span(storage).first(extents.size() + call.stride_count);
}

/// The symbols of a Program, as those of its Request and the strides of the call.
auto split(const Plan &plan, std::span<const int64_t> symbols) {
  return std::pair(symbols.first(symbols.size() - plan.call_stride_count()),
                   symbols.last(plan.call_stride_count()));
}

Geometry geometry_of(const Plan &plan, std::span<const int64_t> symbols) {
  const auto [extents, strides_bytes] = split(plan, symbols);
  return symbols.empty() ? plan.fixed_geometry() : Geometry(plan.request(), extents, strides_bytes);
}

int64_t workspace_bytes(const Plan &plan, const Routine &routine, std::span<const int64_t> symbols,
                        const Geometry &geometry) {
  return plan.policy().one_buffer ? in_place_workspace_bytes(geometry.dst.span_bytes)
                                  : core::workspace_bytes(routine.program(), symbols);
}

bool avoids_destination(const void *data, const core::Layout &layout,
                        const core::CallValues &values, const Plan &plan) {
  const auto [extents, strides_bytes] = split(plan, values.symbols);
  const core::TensorType &output = plan.request().output();
  const core::Layout destination(output, extents, strides_bytes.last(output.call_stride_count()));
  return core::provably_disjoint(data, layout.in_whole_bytes(), values.dst,
                                 destination.in_whole_bytes());
}

[[gnu::noinline]] void check_apart(const Plan &plan, const core::CallValues &values) {
  const auto [extents, strides_bytes] = split(plan, values.symbols);
  if (!avoids_destination(values.src, {plan.request().input(), extents, strides_bytes}, values,
                          plan))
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
    const auto &[has_elements, src, dst, extents, factors, operands] = bound.arguments;
    const core::KernelParams params{extents, factors, bound.choice, operands};
    const os::DefaultFloatMode mode(bound.does_arithmetic);
    if (has_elements)
      task_count = bound.code
                       ? bound.code->executable->function()(src, dst, &params, first_task, end_task)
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
  Shares shares{stage, task_count, std::min(task_count, threads * core::shares_per_thread)};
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
  return threads_for(traffic_bytes, allowed);
}

BoundStage with_kernel(const Routine &routine, size_t stage,
                       const core::Arguments<core::CallValues> &arguments) {
  const StageKernels &kernels = routine.kernels()[stage];
  const Code *code = kernels.code();
  if (!code || code->scope < core::Scope::all)
    routine.renew_requests();
  return {arguments, &kernels.generic, code,
          routine.program().stages[stage].problem.epilogue.has_value()};
}

/// Returns whether it had compiled code for its extents.
bool run_stage(const Plan &plan, BoundStage &stage, int64_t traffic_bytes, int64_t threads,
               const reaxis_call &call) {
  std::optional<Learner::Turn> turn;
  if (Learner *learner = plan.learner_of(stage.code))
    if (const auto situation = situation_of(stage.arguments.dst, traffic_bytes, threads))
      stage.choice = turn.emplace(*learner, *situation, traffic_bytes).choice();
  stage.follow_choice();
  if (threads > 1)
    run_in_parallel(stage, threads, call);
  else
    stage.run(0, core::all_tasks);
  return stage.code || stage.choice == generic_choice;
}

} // namespace

int64_t BoundStage::run(int64_t first_task, int64_t end_task) const {
  TaskRange range{*this, first_task, end_task};
  const size_t stack_bytes = code ? code->executable->stack_bytes() : 0;
  if (stack_bytes <= unchecked_stack_bytes || has_stack_for(stack_bytes))
    TaskRange::run(&range);
  else
    run_on_larger_stack(stack_bytes, TaskRange::run, &range);
  return range.task_count;
}

void BoundStage::follow_choice() {
  if (choice == generic_choice ||
      (code && !code->reaches.empty() && !code->reaches[choice].covers(arguments.extents)))
    code = nullptr;
}

Execution::Execution(const Plan &plan, const void *src, void *dst, const reaxis_call &call)
    : plan_(plan) {
  const std::span<const int64_t> symbols = symbols_of(plan, call, symbols_);
  const Geometry &geometry = geometry_ = geometry_of(plan, symbols);
  if (call.stream && !plan.gpu())
    core::fail(Fault::input, "the call has a stream, but the plan runs on the CPU");
  const os::DefaultFloatMode mode(call.alpha || call.beta);
  const CallFactors factors(plan, call);
  routine_ = &factors.routine_of(plan);
  if (geometry.dst.span_bytes == 0)
    return;
  if (const bool lacks_src = !src && geometry.src.span_bytes > 0; lacks_src || !dst)
    core::fail(Fault::input, "the ", lacks_src ? "source" : "destination", " is a null pointer");

  core::CallValues &values = values_.emplace(routine_->program(), symbols);
  values.src = src;
  values.dst = dst;
  values.alpha = factors.alpha;
  values.beta = factors.beta;
  const uintptr_t from = uintptr_t(src) + geometry.src.lowest_offset_bytes;
  const uintptr_t to = uintptr_t(dst) + geometry.dst.lowest_offset_bytes;
  if (plan.policy().one_buffer && src != dst)
    core::fail(Fault::input,
               "the plan works in place, so its source and its destination must be one buffer");
  // With REAXIS_IN_PLACE, the whole source is read before the destination is written.
  if (!plan.policy().in_place && !plan.policy().one_buffer && geometry.src.span_bytes > 0 &&
      ranges_meet(from, geometry.src.span_bytes, to, geometry.dst.span_bytes))
    check_apart(plan, values);
  if (!plan.operands().empty())
    take_operands(call);
  if (values.program.has_workspace() || plan.policy().one_buffer)
    place_workspace(call);
  stage_count_ = values.program.stages.size();
}

void Execution::take_operands(const reaxis_call &call) {
  const std::span<const int64_t> extents = split(plan_, values_->symbols).first;
  size_t count = 0;
  for (const core::Operand &operand : plan_.operands()) {
    const void *data = operands_[count++] = match_operand(operand, call, extents);
    if (!avoids_destination(data, {operand.type, extents}, *values_, plan_))
      core::fail(Fault::input, "the operand $", operand.name, " overlaps the destination");
  }
  values_->operands = std::span(operands_).first(count);
}

void Execution::place_workspace(const reaxis_call &call) {
  const int64_t bytes = workspace_bytes_ =
      workspace_bytes(plan_, *routine_, values_->symbols, geometry_);
  const auto meets = [&](const void *origin, const core::ByteRange &range) {
    return range.span_bytes > 0 &&
           ranges_meet(uintptr_t(call.workspace), bytes,
                       uintptr_t(origin) + range.lowest_offset_bytes, range.span_bytes);
  };
  if (!call.workspace)
    own_workspace_.reset(plan_.gpu() ? nullptr : new std::byte[bytes]);
  else if (call.workspace_bytes < size_t(bytes))
    core::fail(Fault::input, "the workspace has ", call.workspace_bytes,
               " bytes, but the call needs ", bytes);
  else if (meets(values_->src, geometry_.src) || meets(values_->dst, geometry_.dst))
    core::fail(Fault::input, "the workspace overlaps the source or the destination");
  values_->workspaces = call.workspace ? call.workspace : own_workspace_.get();
}

BoundStage Execution::bind(size_t index, core::StageStorage &storage) {
  const core::Stage &stage = values_->program.stages[index];
  const os::DefaultFloatMode mode(stage.problem.epilogue.has_value());
  values_->storage = &storage;
  BoundStage bound = with_kernel(*routine_, index, core::bind(values_->program, index, *values_));
  bound.arguments.has_elements &= !stage.is_blank || values_->beta != 1.0;
  return bound;
}

int64_t Execution::traffic_bytes(size_t index, const BoundStage &bound) const {
  const core::Problem &problem = values_->program.stages[index].problem;
  if (!bound.arguments.has_elements)
    return 0;
  const auto count = [&](const std::vector<core::Loop> &loops) {
    double points = 1;
    for (const core::Loop &loop : loops)
      points *= double(generic::value_of(loop.extent, bound.arguments.extents));
    return points;
  };
  const double read_bytes = count(problem.summed) * double(problem.src_element_bytes);
  return int64_t(
      std::min(count(problem.loops) * (read_bytes + double(problem.dst_element_bytes())), 0x1p62));
}

BoundStage Execution::bind_for_host(size_t stage, core::StageStorage &storage) {
  BoundStage bound = bind(stage, storage);
  const int64_t bytes = traffic_bytes(stage, bound);
  if (const Learner *learner = plan_.learner_of(bound.code))
    if (const auto situation =
            situation_of(bound.arguments.dst, bytes, useful_threads(bytes, plan_.policy(), {})))
      bound.choice = learner->best_choice(*situation);
  if (bound.arguments.has_elements)
    bound.follow_choice();
  return bound;
}

bool Execution::run(const reaxis_call &call) {
  if (plan_.gpu() && values_)
    return run_on_gpu(plan_, *routine_, *values_, geometry_, workspace_bytes_, call.stream);
  if (plan_.policy().one_buffer && values_) {
    run_in_place(plan_, values_->destination(), values_->symbols,
                 {static_cast<std::byte *>(values_->workspaces), size_t(workspace_bytes_)},
                 useful_threads(geometry_.traffic_bytes, plan_.policy(), call), call);
    return routine_->is_compiled();
  }
  bool all_compiled = true;
  core::StageStorage storage;
  for (size_t index = 0; index < stage_count_; ++index) {
    BoundStage stage = bind(index, storage);
    const int64_t bytes = traffic_bytes(index, stage);
    all_compiled &=
        !stage.arguments.has_elements ||
        run_stage(plan_, stage, bytes, useful_threads(bytes, plan_.policy(), call), call);
  }
  return all_compiled;
}

void run_kernel(const Plan &plan, size_t stage, const std::byte *src, std::byte *dst,
                std::span<const int64_t> extents, int64_t traffic_bytes) {
  BoundStage bound = with_kernel(plan.prepared(), stage,
                                 {true, const_cast<std::byte *>(src), dst, extents.data()});
  run_stage(plan, bound, traffic_bytes, 1, {});
}

bool run(const Plan &plan, const void *src, void *dst, const reaxis_call &call) {
  const bool is_plain =
      call.extent_count + call.stride_count == 0 && !call.alpha && !call.beta && !call.stream;
  return (is_plain && run_directly(plan, src, dst)) || Execution(plan, src, dst, call).run(call);
}

size_t workspace_bytes(const Plan &plan, const reaxis_call &call) {
  const Routine &routine = CallFactors(plan, call).routine_of(plan);
  core::SymbolValues storage;
  const std::span<const int64_t> symbols = symbols_of(plan, call, storage);
  const Geometry geometry = geometry_of(plan, symbols);
  return geometry.dst.span_bytes == 0 ? 0 : workspace_bytes(plan, routine, symbols, geometry);
}

} // namespace reaxis::runtime

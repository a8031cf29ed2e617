#include "runtime/plan/execution.h"

#include "runtime/process/settings.h"
#include "runtime/process/thread_pool.h"
#include "runtime/process/threads.h"

#include <algorithm>

namespace reaxis::runtime {
namespace {

using core::Fault;
using Buffer = core::Stage::Buffer;

/// Several shares for each thread, so that one which starts late or runs slowly holds up little.
constexpr int64_t shares_per_thread = 4;

struct Factors {
  std::complex<double> alpha, beta;

  Factors(const Plan &plan, const reaxis_call &call)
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

/// With room to start each workspace on a cache line.
int64_t total_workspace_bytes(const core::Stages &needs, std::span<const int64_t> extents) {
  const int64_t each = needs.workspace_count ? core::evaluate(needs.workspace_bytes, extents) : 0;
  if (each > INT64_MAX / 4)
    throw std::bad_alloc();
  return each == 0 ? 0 : needs.workspace_count * (each + core::cache_line_bytes);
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
  const BoundPass &bound;
  int64_t first_task, end_task;
  int64_t task_count = 0;

  static void *run(void *self) {
    auto &[bound, first_task, end_task, task_count] = *static_cast<TaskRange *>(self);
    const auto &[pass, code, src, dst, params] = bound;
    const os::DefaultFloatMode mode(pass->problem.epilogue.has_value());
    task_count = code ? code->executable.function()(src, dst, params, first_task, end_task)
                      : pass->generic(src, dst, params, first_task, end_task);
    return nullptr;
  }
};

struct Shares {
  BoundPass pass;
  int64_t task_count;
  int64_t share_count;

  int64_t first_task(int64_t share) const {
    return share * (task_count / share_count) + std::min(share, task_count % share_count);
  }
  static void run(void *self, size_t index) {
    const auto &shares = *static_cast<const Shares *>(self);
    const auto share = int64_t(index);
    shares.pass.run(shares.first_task(share), shares.first_task(share + 1));
  }
};

void run_in_parallel(const BoundPass &pass, int64_t threads, const reaxis_call &call) {
  const int64_t task_count = pass.task_count();
  Shares shares{pass, task_count, std::min(task_count, threads * shares_per_thread)};
  if (task_count <= 1)
    pass.run(0, core::all_tasks);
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

int64_t BoundPass::run(int64_t first_task, int64_t end_task) const {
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
  params_ = {call.extents, factors_.data()};
  const std::span<const int64_t> extents = checked_extents(plan, call);
  const Geometry geometry =
      extents.empty() ? plan.fixed_geometry() : Geometry(plan.request(), extents);
  const os::DefaultFloatMode mode(call.alpha || call.beta);
  const Factors factors(plan, call);
  routine_ = &factors.routine_of(plan);
  if (geometry.element_count == 0)
    return;
  if (!src || !dst)
    core::fail(Fault::input, "the ", src ? "destination" : "source", " is a null pointer");

  const uintptr_t from = uintptr_t(src) + geometry.src.lowest_offset_bytes;
  const uintptr_t to = uintptr_t(dst) + geometry.dst.lowest_offset_bytes;
  // In place, the first pass reads the whole source before the last one writes.
  if (!plan.policy().in_place &&
      ranges_meet(from, geometry.src.span_bytes, to, geometry.dst.span_bytes))
    check_apart(plan.request(), extents, src, dst);
  buffers_[size_t(Buffer::source)] = reinterpret_cast<std::byte *>(from);
  buffers_[size_t(Buffer::destination)] = reinterpret_cast<std::byte *>(to);
  if (routine_->needs().workspace_count > 0)
    place_workspace(call, geometry);
  set_factors(factors.alpha, factors.beta);
  pass_count_ = routine_->passes().size();
  traffic_bytes_ = geometry.traffic_bytes;
}

void Execution::place_workspace(const reaxis_call &call, const Geometry &geometry) {
  const core::Stages &needs = routine_->needs();
  const int64_t bytes = total_workspace_bytes(needs, {call.extents, call.extent_count});
  auto *memory = static_cast<std::byte *>(call.workspace);
  const auto meets = [&](Buffer buffer, const core::ByteRange &range) {
    return ranges_meet(uintptr_t(memory), bytes, uintptr_t(buffers_[size_t(buffer)]),
                       range.span_bytes);
  };
  if (!memory) {
    own_workspace_.reset(new std::byte[bytes]);
    memory = own_workspace_.get();
  } else if (call.workspace_bytes < size_t(bytes)) {
    core::fail(Fault::input, "the workspace has ", call.workspace_bytes,
               " bytes, but the call needs ", bytes);
  } else if (meets(Buffer::source, geometry.src) || meets(Buffer::destination, geometry.dst)) {
    core::fail(Fault::input, "the workspace overlaps the source or the destination");
  }
  for (int index = 0; index < needs.workspace_count; ++index) {
    std::byte *start = memory + index * (bytes / needs.workspace_count);
    buffers_[size_t(Buffer::first_workspace) + index] =
        start + -uintptr_t(start) % core::cache_line_bytes;
  }
}

void Execution::set_factors(std::complex<double> alpha, std::complex<double> beta) {
  const core::Stages &needs = routine_->needs();
  double *next = factors_.data();
  const auto put = [&](std::complex<double> factor) {
    *next++ = factor.real();
    *next++ = factor.imag();
  };
  // A full complex product would turn an infinite part into NaN, and lose the sign of a zero.
  const auto times_alpha = [&](std::complex<double> factor) {
    if (factor.imag() != 0)
      return alpha.imag() == 0 ? factor * alpha.real() : factor * alpha;
    return alpha.imag() == 0 ? factor.real() * alpha.real() : factor.real() * alpha;
  };
  for (size_t index = 0; index < needs.factors.size(); ++index)
    put(index == needs.alpha_index && alpha != 1.0 ? times_alpha(needs.factors[index])
                                                   : needs.factors[index]);
  put(beta);
}

BoundPass Execution::bind(size_t index) const {
  const Pass &pass = routine_->passes()[index];
  const Code *code = pass.code();
  if (!code)
    routine_->renew_requests();
  return {&pass, code, buffers_[size_t(pass.reads)], buffers_[size_t(pass.writes)], &params_};
}

bool Execution::run(const reaxis_call &call) const {
  const int64_t threads = useful_threads(traffic_bytes_, plan_.policy(), call);
  bool all_compiled = true;
  for (size_t index = 0; index < pass_count_; ++index) {
    const BoundPass pass = bind(index);
    all_compiled &= pass.code != nullptr;
    if (threads > 1)
      run_in_parallel(pass, threads, call);
    else
      pass.run(0, core::all_tasks);
  }
  return all_compiled;
}

bool run(const Plan &plan, const void *src, void *dst, const reaxis_call &call) {
  return Execution(plan, src, dst, call).run(call);
}

size_t workspace_bytes(const Plan &plan, const reaxis_call &call) {
  const std::span<const int64_t> extents = checked_extents(plan, call);
  if (Geometry(plan.request(), extents).element_count == 0)
    return 0;
  return total_workspace_bytes(Factors(plan, call).routine_of(plan).needs(), extents);
}

} // namespace reaxis::runtime

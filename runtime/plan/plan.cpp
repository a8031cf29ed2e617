#include "runtime/plan/plan.h"

#include "runtime/core/request/normalise.h"
#include "runtime/plan/execution.h"
#include "runtime/process/settings.h"
#include "runtime/process/threads.h"

namespace reaxis::runtime {
namespace {

using core::Reversal;

/// What undoes `request`. If that itself undoes `forward` in the same way, it is the steps of
/// `forward` again.
core::Request reversed(const core::Request &request, const core::Request *forward,
                       Reversal reversal, const std::optional<core::Strides> &src_strides,
                       const std::optional<core::Strides> &dst_strides) {
  const auto &strides = src_strides ? src_strides : request.output().strides_bytes;
  core::Request result = !forward                        ? request.reversed(reversal, strides)
                         : reversal == Reversal::inverse ? forward->reading(strides)
                                                         : forward->linear_part().reading(strides);
  if (dst_strides)
    result.into(*dst_strides);
  return result;
}

const cuda::Device *find_gpu(const Policy &policy) {
  if (!policy.gpu_index)
    return nullptr;
  if (policy.in_place || policy.one_buffer)
    core::fail(core::Fault::input, "a plan for a GPU cannot work in place; give it a destination");
  if (policy.backend == core::BackendId::halide)
    core::fail(core::Fault::input, "the back end halide compiles nothing for a GPU; use mlir");
  cuda::require_generic_kernels();
  return &cuda::Device::get(*policy.gpu_index);
}

/// Gives the call of a search all the symbols of `request`, and the threads that it would get.
Scheduling with_whole_trial(Scheduling scheduling, const core::Request &request) {
  core::TrialCall &call = scheduling.trial;
  if (scheduling.tuning_seconds == 0)
    return scheduling;
  int64_t traffic_bytes = INT64_MAX;
  if (!call.extents.empty() || request.symbol_count() + request.call_stride_count() == 0) {
    if (request.call_stride_count() > 0)
      core::fail(core::Fault::input,
                 "a request with '?' strides is tuned for typical extents; give it none");
    if (std::ssize(call.extents) != request.symbol_count())
      core::fail(core::Fault::input, call.extents.size(),
                 " extents are given to tune for, but the request has ", request.symbol_count(),
                 " '?'");
    core::SymbolValues storage;
    const std::span<const int64_t> symbols = request.symbols().evaluate(call.extents, storage);
    traffic_bytes = Geometry(request, symbols).traffic_bytes;
    call.extents = std::vector(symbols.begin(), symbols.end());
  }
  call.threads = threads_for(traffic_bytes, call.threads);
  return scheduling;
}

} // namespace

Geometry::Geometry(const core::Request &request, std::span<const int64_t> symbols,
                   std::span<const int64_t> strides_bytes) {
  const core::Layout source(request.input(), symbols, strides_bytes);
  const core::Layout destination(request.output(), symbols,
                                 strides_bytes.subspan(request.input().call_stride_count()));
  if (request.output().strides_bytes)
    core::check_no_self_overlap(destination);
  src = core::byte_range(source);
  dst = core::byte_range(destination);
  if (__builtin_add_overflow(source.total_bytes(), destination.total_bytes(), &traffic_bytes))
    traffic_bytes = INT64_MAX;
}

Plan::Plan(core::Request request, const Policy &policy, const Scheduling &scheduling)
    : policy_(policy), request_(std::move(request)) {
  prepare(scheduling);
}

Plan::Plan(const Plan &from, Reversal reversal,
           const std::optional<core::Strides> &src_strides_bytes,
           const std::optional<core::Strides> &dst_strides_bytes, const Policy &policy,
           const Scheduling &scheduling)
    : policy_(policy), is_adjoint_(from.is_adjoint_ != (reversal == Reversal::adjoint)),
      request_(reversed(from.request_, from.forward_for(reversal), reversal, src_strides_bytes,
                        dst_strides_bytes)),
      reversal_(reversal) {
  if (reversal == Reversal::inverse && (from.policy_.accumulate || from.policy_.scaled))
    core::fail(core::Fault::input, "inverse: a plan that scales or accumulates does arithmetic, "
                                   "and only a pure movement has an inverse");
  if (!from.forward_for(reversal))
    forward_ = from.request_;
  prepare(scheduling);
}

Plan::~Plan() {
  for (const auto &row : routines_)
    for (const auto &routine : row)
      delete routine.load();
}

void Plan::prepare(const Scheduling &scheduling) {
  symbol_count_ = request_.symbol_count();
  call_stride_count_ = request_.call_stride_count();
  operands_ = core::list_operands(request_);
  if (symbol_count_ + call_stride_count_ == 0)
    geometry_ = Geometry(request_, {});
  // Both are worked out here, so that no call on this thread has to.
  default_thread_count();
  has_stack_for(0);
  const auto now = settings();
  gpu_ = find_gpu(policy_);
  target_ = gpu_ ? gpu_->target() : now->target;
  learns_ = now->learning && !gpu_;
  core::Program program;
  if (policy_.one_buffer && !policy_.scaled && !policy_.accumulate) {
    core::InPlaceProgram in_place = core::plan_in_place(request_);
    in_place_moves_ = std::move(in_place.moves);
    program = std::move(in_place.kernels);
  } else {
    program = program_for(policy_.scaled, policy_.accumulate);
  }
  prepared_ = make_routine(std::move(program), with_whole_trial(scheduling, request_)).release();
  routines_[policy_.scaled][policy_.accumulate] = prepared_;
  if (symbol_count_ + call_stride_count_ == 0 && !policy_.accumulate && !policy_.one_buffer &&
      !gpu_)
    find_plain_slot();
}

void Plan::find_plain_slot() {
  const std::vector<core::Stage> &stages = prepared_->program().stages;
  if (stages.size() != 1 || !operands_.empty())
    return;
  const core::Stage &stage = stages.front();
  if (stage.reads.buffer != core::source_buffer ||
      stage.writes.buffer != core::destination_buffer || !stage.factors.values.empty() ||
      !stage.operands.empty())
    return;
  plain_src_offset_bytes_ = evaluate(stage.reads.offset, {});
  plain_dst_offset_bytes_ = evaluate(stage.writes.offset, {});
  plain_slot_ = prepared_->kernels().front().slot.get();
}

core::Program Plan::program_for(bool scaled, bool accumulate) const {
  if (policy_.one_buffer)
    core::fail(core::Fault::input,
               "a plan that works in place only moves, and takes no alpha or beta");
  return core::normalise(request_, {scaled, accumulate, is_adjoint_, policy_.in_place});
}

std::unique_ptr<Routine> Plan::make_routine(core::Program program,
                                            const Scheduling &scheduling) const {
  return std::make_unique<Routine>(std::move(program), target_, scope(), policy_, scheduling);
}

const Routine &Plan::add_routine(bool scaled, bool accumulate) const {
  auto made = make_routine(program_for(scaled, accumulate));
  made->request_kernels();
  const Routine *first = nullptr;
  if (routines_[scaled][accumulate].compare_exchange_strong(first, made.get()))
    return *made.release();
  return *first;
}

void Plan::wait() const {
  for (const auto &row : routines_)
    for (const auto &routine : row)
      if (const Routine *made = routine.load())
        made->wait();
}

} // namespace reaxis::runtime

#include "runtime/plan/plan.h"

#include "runtime/core/request/normalise.h"
#include "runtime/process/settings.h"
#include "runtime/process/threads.h"

namespace reaxis::runtime {
namespace {

/// What undoes `request`. If that itself undoes `forward`, it is the steps of `forward` again.
core::Request reversed(const core::Request &request, const std::optional<core::Request> &forward,
                       Plan::Reversal reversal, const std::optional<core::Strides> &src_strides,
                       const std::optional<core::Strides> &dst_strides) {
  core::Request result = reversal == Plan::Reversal::inverse ? core::inverse(request, src_strides)
                                                             : core::adjoint(request, src_strides);
  if (forward)
    result = core::Request(result.input(), forward->steps());
  if (dst_strides)
    result.into(*dst_strides);
  return result;
}

} // namespace

Geometry::Geometry(const core::Request &request, std::span<const int64_t> extents) {
  const core::Layout source(request.input(), extents);
  const core::Layout destination(request.output(), extents);
  if (request.output().strides_bytes)
    core::check_no_self_overlap(destination);
  src = core::byte_range(source);
  dst = core::byte_range(destination);
  if (__builtin_add_overflow(source.element_count() * source.element_bytes(),
                             destination.element_count() * destination.element_bytes(),
                             &traffic_bytes))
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
      request_(
          reversed(from.request_, from.forward_, reversal, src_strides_bytes, dst_strides_bytes)) {
  if (reversal == Reversal::inverse && (from.policy_.accumulate || from.policy_.scaled))
    core::fail(core::Fault::input, "inverse: a plan that scales or accumulates does arithmetic, "
                                   "and only a pure movement has an inverse");
  if (!from.forward_)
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
  if (symbol_count_ == 0)
    geometry_ = Geometry(request_, {});
  // Both are worked out here, so that no call on this thread has to.
  default_thread_count();
  has_stack_for(0);
  const auto now = settings();
  target_ = now->target;
  learns_ = now->learning;
  prepared_ = make_routine(policy_.scaled, policy_.accumulate, scheduling).release();
  routines_[policy_.scaled][policy_.accumulate] = prepared_;
  const std::vector<core::Stage> &stages = prepared_->program().stages;
  if (symbol_count_ == 0 && stages.size() == 1 && !policy_.accumulate &&
      stages.front().factors.values.empty())
    plain_slot_ = prepared_->kernels().front().slot.get();
}

std::unique_ptr<Routine> Plan::make_routine(bool scaled, bool accumulate,
                                            const Scheduling &scheduling) const {
  const core::CallForm form{scaled, accumulate, is_adjoint_, policy_.in_place};
  return std::make_unique<Routine>(core::normalise(request_, form), target_, scope(), policy_,
                                   scheduling);
}

const Routine &Plan::add_routine(bool scaled, bool accumulate) const {
  auto made = make_routine(scaled, accumulate);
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

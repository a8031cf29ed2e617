// Notices one-shot calls that keep differing in the same extents or strides, such as a sequence
// length, and gives them one plan with `?` there.

#pragma once

#include "runtime/plan/plan.h"

namespace reaxis::runtime {

/// A plan with symbols, and how many one-shot calls of any shape it has served.
struct SharedPlan {
  SharedPlan(core::Request request, const Policy &policy) : plan(std::move(request), policy) {}

  Plan plan;
  std::atomic<int64_t> calls = 0;
};

struct Generalised {
  std::shared_ptr<SharedPlan> shared; ///< Null if there is none.
  std::vector<int64_t> extents, strides_bytes;
};

/// Remembers a `request` that has no symbols and is new to the process. Returns a plan that serves
/// it, if it has enough of a family. `policy_key` tells policies apart.
Generalised generalise(const core::Request &request, const Policy &policy,
                       std::string_view policy_key);

/// Roughly what `plan` holds on the heap, kernels aside.
int64_t estimated_bytes(const Plan &plan);

} // namespace reaxis::runtime

// Notices one-shot calls that keep differing in the same extents, such as a sequence length, and
// gives them one plan with `?` there.

#pragma once

#include "runtime/plan/plan.h"

namespace reaxis::runtime {

/// A plan of the one-shot calls, which is compiled only once they have shown it to be worth it.
struct Candidate {
  Candidate(core::Request request, const Policy &policy) : plan(std::move(request), policy) {}

  Plan plan;
  std::atomic<int64_t> calls = 0;
  std::atomic<bool> admitted = false;
};

struct Generalised {
  std::shared_ptr<Candidate> candidate; ///< Null if there is none.
  std::vector<int64_t> extents;
};

/// Remembers a `request` that has no symbols and is new to the process. Returns a plan that serves
/// it, if it has enough of a family. `policy_key` tells policies apart.
Generalised generalise(const core::Request &request, const Policy &policy,
                       std::string_view policy_key);

/// Roughly what `plan` holds on the heap, kernels aside.
int64_t estimated_bytes(const Plan &plan);

} // namespace reaxis::runtime

#pragma once

#include "runtime/core/request/call_values.h"
#include "runtime/plan/plan.h"

namespace reaxis::runtime {

/// Enqueues a call whose other checks an Execution has done. It launches nothing until all has been
/// checked and loaded. If `values` has no workspace, it takes one of `workspace_bytes` on the
/// stream. Returns whether every stage had compiled code.
bool run_on_gpu(const Plan &plan, const Routine &routine, const core::CallValues &values,
                const Geometry &geometry, int64_t workspace_bytes, void *stream);

} // namespace reaxis::runtime

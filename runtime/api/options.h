#pragma once

#include "runtime/plan/options.h"

namespace reaxis::runtime {

/// Each of these checks what the caller gave, and takes null for the defaults.
Policy read_policy(const reaxis_options *options, Mode default_mode);
Scheduling read_scheduling(const reaxis_options *options);
reaxis_call read_call(const reaxis_call *call);

/// A one-shot call has a policy but no scheduling.
Policy read_one_shot_policy(const reaxis_options *options);

} // namespace reaxis::runtime

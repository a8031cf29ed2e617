#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/cuda/driver/device.h"
#include "runtime/format/protocol.h"

#include <functional>

namespace reaxis::cuda {

/// The fastest of the planner's rivals that it can compile, check and time in about `seconds`. It
/// waits for the device, so no stream may be captured meanwhile.
core::Kernel tune(const Device &device, const core::KernelSpec &spec, double seconds,
                  const core::TrialCall &call,
                  const std::function<void(const runtime::Progress &)> &on_progress);

} // namespace reaxis::cuda

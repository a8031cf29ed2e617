// Runs a Sample through the product's core and kernels of the test's choosing, with no runtime.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "tests/support/sample.h"

#include <functional>

namespace reaxis::test {

using Kernel = std::function<std::remove_pointer_t<core::KernelFunction>>;

/// Normalises the sample's request and runs `make_kernel(problem)` for each stage. Its tasks run in
/// a few ranges, in random order.
void run_stages(const Sample &sample, Random &random,
                const std::function<Kernel(const core::Problem &)> &make_kernel);

} // namespace reaxis::test

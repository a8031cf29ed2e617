#pragma once

#include "runtime/core/kernel/kernel.h"

namespace reaxis::cli {

/// An SVG document that shows, for each kernel, how its schedule cuts the nest into blocks, a block
/// into panels and a panel into tiles, and the order in which it walks each.
std::string draw_schedules(std::span<const core::KernelSpec> kernels);

} // namespace reaxis::cli

#pragma once

#include "runtime/core/kernel/target.h"

namespace reaxis::os {

/// The widest ISA level that the CPU and the system support, and the cache sizes of one core.
core::Target host_target();

} // namespace reaxis::os

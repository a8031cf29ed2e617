// The compiler as a library. Its functions throw core::Error, and may be called from any thread.

#pragma once

#include "runtime/core/kernel/kernel.h"

namespace reaxis::compiler {

/// Plans `spec` unless it brings a schedule, then lowers, optimises and links it.
core::Kernel compile(const core::KernelSpec &spec, core::Scope scope = core::Scope::all);

} // namespace reaxis::compiler

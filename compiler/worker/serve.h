#pragma once

#include "runtime/format/protocol.h"

#include <functional>

namespace reaxis::compiler {

using ReportProgress = std::function<void(const runtime::Progress &)>;

/// Is the worker's side of runtime/format/protocol.h, and answers each order with `fulfil`. It ends
/// the process when the runtime has gone, even in the middle of an order, or has long been silent.
[[noreturn]] void
serve(const std::function<core::Kernel(const runtime::Order &, const ReportProgress &)> &fulfil);

} // namespace reaxis::compiler

// Upstream's ops that pad, cut, broadcast or cast, as steps.

#pragma once

#include "dialects/IR/Chain.h"

namespace mlir::reaxis {

/// What `op` does to its first operand, if it is such an op and a request can say that.
std::optional<core::Request> importAsRequest(Operation *op);

} // namespace mlir::reaxis

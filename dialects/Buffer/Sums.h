// Reads a Problem that has summed loops: one vector of the source becomes the sum of many.

#pragma once

#include "dialects/Buffer/Emitter.h"

namespace mlir::reaxis {

/// `read(distance)` gives `lengthBytes` of one term, so far past those of the lowest. The result
/// has the bits of the source's type again.
Value emitSum(Emitter &emitter, const core::Problem &problem, const core::Target &target,
              int64_t lengthBytes, function_ref<Value(Index distance)> read);

} // namespace mlir::reaxis

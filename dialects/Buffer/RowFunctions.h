// The functions that move rows between a tensor and scratch memory.

#pragma once

#include "dialects/IR/BufferOps.h"

namespace mlir::reaxis {

/// How many rows ahead the lines of a staged panel that take ordinary stores are fetched.
inline constexpr int64_t rowsAhead = 8;

/// Adds them to `module`, unless it has them.
LogicalResult defineRowFunctions(Operation *module);

} // namespace mlir::reaxis

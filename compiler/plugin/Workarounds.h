// What the pipelines need in order to take any function through upstream's passes.

#pragma once

#include "mlir/Pass/Pass.h"

namespace mlir::reaxis {

/// `canonicalize`, less the pattern that gives what a loop carries the static shape of its first
/// value. The shape may change at each turn, as when the loop transposes it.
std::unique_ptr<Pass> createSoundCanonicalizerPass();

/// Copies each tensor that a loop yields, if its buffer could also be another value's.
/// `one-shot-bufferize` takes the carried buffers to be distinct, and writes to them in place.
std::unique_ptr<Pass> createSeparateYieldsPass();

/// Rewrites the `memref` ops that upstream would crash on, or lower to a call of its runner
/// library.
std::unique_ptr<Pass> createMemRefWorkaroundsPass();

} // namespace mlir::reaxis

// An op of the dialect takes the extents of its result from its source. A step of an inverse or an
// adjoint may need those of the forward request, and is then built from upstream's tensor ops.

#pragma once

#include "dialects/IR/Chain.h"

namespace mlir::reaxis {

/// Applies step number `index` of `request` to `source`. Null if one of our ops will do.
Value buildResizing(ImplicitLocOpBuilder &builder, const core::Request &request, size_t index,
                    Value source, ValueRange symbols);

} // namespace mlir::reaxis

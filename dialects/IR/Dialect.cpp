#include "dialects/IR/Dialect.h"

#include "dialects/IR/Dialect.cpp.inc"

namespace mlir::reaxis {

void ReaxisDialect::initialize() {
  registerTensorOps();
  registerBufferOps();
}

} // namespace mlir::reaxis

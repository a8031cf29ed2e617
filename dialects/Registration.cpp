#include "dialects/Registration.h"

#include "dialects/Buffer/Passes.h"
#include "dialects/IR/Dialect.h"

namespace mlir::reaxis {

void registerDialect(DialectRegistry &registry) { registry.insert<ReaxisDialect>(); }

void registerPasses() { registerBufferPasses(); }

} // namespace mlir::reaxis

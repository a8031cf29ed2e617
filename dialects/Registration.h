// What a tool needs in order to work on the dialect.

#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::reaxis {

/// Adds the dialect, with its models of upstream's interfaces and the dialects that its folders and
/// models build ops of. The JIT needs neither, and inserts the bare dialect to start faster.
void registerDialect(DialectRegistry &registry);

} // namespace mlir::reaxis

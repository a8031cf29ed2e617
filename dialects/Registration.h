// What a tool needs in order to parse the dialect and to run its passes by name.

#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::reaxis {

/// Adds the dialect, with its models of upstream's interfaces.
void registerDialect(DialectRegistry &registry);

/// Adds every `reaxis-*` pass and pipeline to MLIR's global registry.
void registerPasses();

} // namespace mlir::reaxis

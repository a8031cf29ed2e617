// The steps around `one-shot-bufferize` in the pipelines, and what they share with its models.

#pragma once

#include "dialects/IR/Chain.h"

#include "mlir/Pass/Pass.h"

namespace mlir::bufferization {
struct BufferizationOptions;
} // namespace mlir::bufferization

namespace mlir::reaxis {

/// Marks a `linalg.transpose` that is imported only once its destination is a buffer.
inline constexpr StringLiteral inPlaceAttrName = "reaxis.in_place";

/// The strides of `type` in bytes, if they are constants that are not negative and its memory
/// space is the default one.
std::optional<core::Strides> constantStridesBytes(MemRefType type);

/// Copies the buffer `source` to `result` through the stages of `request`. Its `operands` are dense
/// buffers. Throws, and builds nothing, if the request cannot be normalised.
LogicalResult buildCopies(OpBuilder &builder, Location loc, const core::Request &request,
                          Value source, Value result,
                          const bufferization::BufferizationOptions &options,
                          ValueRange operands = {});

/// Turns each marked transpose of buffers into a `reaxis.copy`, if its strides are constants.
std::unique_ptr<Pass> createImportInPlacePass();

/// Turns the buffers that functions return into trailing arguments.
std::unique_ptr<Pass> createResultsToArgumentsPass();

} // namespace mlir::reaxis

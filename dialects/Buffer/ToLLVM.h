#pragma once

#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::reaxis {

/// Converts all that kernels hold to the LLVM dialect, along with what `patterns` match.
LogicalResult convertKernelOps(Operation *root, LLVMTypeConverter &converter,
                               RewritePatternSet patterns, ConversionTarget &target);

} // namespace mlir::reaxis

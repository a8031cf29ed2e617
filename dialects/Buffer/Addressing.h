// Lowers accesses to byte buffers as one pointer plus constants.
//
//     %at = arith.addi %tile, %c256
//     %bytes = vector.load %src[%at] : memref<?xi8>, vector<16xi8>
//     %units = vector.bitcast %bytes : vector<16xi8> to vector<4xi32>
//
// becomes, with `%base` shared by the whole tile,
//
//     %at = llvm.getelementptr %base[256]
//     %units = llvm.load %at : !llvm.ptr -> vector<4xi32>
//
// Upstream's patterns give the same code in the end, from three times as many ops. Those are most
// of a kernel, and each costs time to convert, to translate and to fold away.

#pragma once

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::reaxis {

/// Leaves casts, which the conversion of the remaining ops with `converter` resolves.
void lowerByteAccesses(Operation *root, const LLVMTypeConverter &converter);

} // namespace mlir::reaxis

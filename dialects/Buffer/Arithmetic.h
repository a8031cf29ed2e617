// Applies an Epilogue to vectors, one core::Primitive at a time.
//
// Conversions that a Target has no instruction for are spelt out in integer operations, since LLVM
// would call a library for them and a kernel imports nothing.

#pragma once

#include "dialects/Buffer/Emitter.h"
#include "runtime/core/kernel/lower_epilogue.h"

namespace mlir::reaxis {

/// The same bits as a vector of `element`.
Value reinterpret(Emitter &emitter, Value vector, Type element);

/// Bytes of two 4-bit numbers, from two vectors that have a byte for each.
Value joinHalves(Emitter &emitter, Value low, Value high);

/// What arithmetic takes besides some elements of the source.
struct Inputs {
  Value destination; ///< The bits of as many elements, if it accumulates.
  ValueRange factors;
  /// The bits of the operand with this number, for each part of each of those elements.
  function_ref<Value(int operand)> operand;
};

/// `source` holds their bits, in a vector of any element type.
Value applyPrimitives(Emitter &emitter, ArrayRef<core::Primitive> primitives, bool isComplex,
                      Value source, const Inputs &inputs, const core::Target &target);

} // namespace mlir::reaxis

// Applies an Epilogue to vectors, by the rules in runtime/core/epilogue.h.
//
// Conversions that a Target has no instruction for are spelt out in integer operations, since LLVM
// would call a library for them and a kernel imports nothing.

#pragma once

#include "dialects/Buffer/Emitter.h"

namespace mlir::reaxis {

/// The same bits as a vector of `element`.
Value reinterpret(Emitter &emitter, Value vector, Type element);

class Arithmetic {
public:
  Arithmetic(Emitter &emitter, core::Epilogue epilogue, ValueRange factors,
             const core::Target &target);

  /// Takes the bits of some source elements and, if the epilogue accumulates, those of as many in
  /// the destination, in vectors of any element type.
  Value apply(Value source, Value destination);

private:
  /// Booleans and 16-bit floats are held as integers, and a complex number as two floats.
  Type carrier(core::ElementType type);

  Value convert(Value value, core::ElementType from, core::ElementType to);
  Value convertInteger(Value value, bool isSigned, core::ElementType to);
  Value convertFloat(Value value, core::ElementType to);
  Value saturate(Value value, core::ElementType to);
  Value roundToOddF32(Value value);
  Value widenHalf(Value bits, core::ElementType type);
  Value narrowToHalf(Value value, core::ElementType type);

  Value scale(Value value, bool isComplex, int factor);
  Value conjugate(Value value);
  Value canonicaliseNaN(Value value, core::ElementType type);

  Emitter &emitter;
  core::Epilogue epilogue;
  SmallVector<Value> factors;
  bool hasF16Conversions;
};

} // namespace mlir::reaxis

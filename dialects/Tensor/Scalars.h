// The arithmetic of docs/requests.md on one element, in upstream's ops.

#pragma once

#include "dialects/IR/TensorOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::reaxis {

class Scalars {
public:
  Scalars(OpBuilder &builder, Location loc) : b(loc, builder) {}

  /// The type that holds a sum of `type`: its compute type, or itself if it is complex.
  static Type working(Type type);

  Value constant(Type type, core::Number value);
  Value convert(Value value, Type to);
  Value scale(Value value, std::complex<double> factor);
  Value conjugate(Value value);
  /// Of two numbers of a working type.
  Value add(Value left, Value right);
  /// Applies `map` in the compute type, to a real number or to each part of a complex one.
  Value mapParts(Value value, function_ref<Value(Value, bool isImaginary)> map);
  /// `bound` if `value` is `beyond` it, and otherwise `value`.
  Value replaceIf(Value value, arith::CmpFPredicate beyond, Value bound);

  /// As a signless integer of the same width.
  Value toBits(Value value);
  Value fromBits(Value bits, Type to);
  /// `width` of `bits`, from the one whose index is `first`.
  Value field(Value bits, Value first, unsigned width);
  /// The first of `parts` becomes the lowest.
  Value joinBits(ArrayRef<Value> parts);

  ImplicitLocOpBuilder b;

private:
  Value real(Value value);
  Value imaginary(Value value);
  Value makeComplex(Value re, Value im);
  Type signless(Type type);
  Value retype(Value value, Type type);
  Value isNonZero(Value value);
  Value saturate(Value value, IntegerType to);
};

} // namespace mlir::reaxis

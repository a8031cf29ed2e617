// The arithmetic that a kernel applies to each element on its way to the destination.
//
// Every tier follows these rules to the bit:
//
// - A cast to a float rounds once, to nearest even. A float becomes an integer by truncating and
//   saturating, with NaN going to 0. An integer becomes another by wrapping. A cast to bool tests
//   for non-zero, and any non-zero byte of a bool reads as 1. Complex casts only to complex.
// - A scale works in the compute type (f32 for f16, bf16, f32 and c64, otherwise f64), to which
//   its factor is first rounded, and casts the product back. A complex factor `a + bi` gives
//   `(a*re - b*im, a*im + b*re)`, or `(a*re, a*im)` when `b` is zero.
// - Accumulation adds `beta * dst`, multiplied in the same way, in the compute type. If the last
//   operation is a scale, its product enters the sum without being cast back first.
// - Nothing is contracted to a fused multiply-add.
// - A NaN in the result is the positive quiet NaN with an empty payload, unless conjugation, which
//   only flips a bit, is all that happens.

#pragma once

#include "runtime/core/kernel/element_type.h"

#include <vector>

namespace reaxis::core {

struct ElementOp {
  enum class Kind { cast, scale, conjugate };

  Kind kind = Kind::cast;
  ElementType result; ///< For all but a cast, the type of the operand too.
  friend auto operator<=>(const ElementOp &, const ElementOp &) = default;
};

/// Throws a Fault::type unless `op` applies to elements of type `operand`.
void check_operand(const ElementOp &op, ElementType operand);

struct Epilogue {
  ElementType source;
  std::vector<ElementOp> ops;
  bool accumulate = false;

  ElementType result() const { return ops.empty() ? source : ops.back().result; }
  /// How many complex factors the call supplies: one for each scale, then beta if it accumulates.
  int factor_count() const;
  bool operator==(const Epilogue &) const = default;
};

/// Throws a Fault::type unless every operation of `epilogue` applies to what it is given.
void check_types(const Epilogue &epilogue);

/// The real type, f32 or f64, in which values of `type` are scaled and summed.
ElementType compute_type(ElementType type);

} // namespace reaxis::core

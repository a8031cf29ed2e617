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
// - The other operations on two values work likewise, with a real one. A bound leaves a NaN alone.
// - Accumulation adds `beta * dst`, multiplied in the same way, in the compute type. If the last
//   operation is a scale by a factor, its product enters the sum without being cast back first.
// - Nothing is contracted to a fused multiply-add.
// - A NaN in the result is the positive quiet NaN with an empty payload, unless conjugation, which
//   only flips a bit, is all that happens.

#pragma once

#include "runtime/core/kernel/element_type.h"

#include <vector>

namespace reaxis::core {

inline constexpr int in_range_dividend_exponent = 72, in_range_divisor_exponent = 24;

struct ElementOp {
  enum class Kind {
    cast,
    scale,
    conjugate,
    divide,
    /// The same, with a promise that lets a tier multiply instead: the divisor is positive, and the
    /// binary exponents of both numbers are within the bounds below, unless the first is zero.
    divide_in_range,
    add,
    subtract,
    at_least,
    at_most,
    round,
    bitcast,   ///< Between real types of one width.
    take_half, ///< Of a byte with two 4-bit numbers: its operand is 0 for the low one, or else 4.
  };

  Kind kind = Kind::cast;
  ElementType result; ///< For all but the two casts, the type that it is given too.
  /// Whether its second value is the element of an operand, and not a factor of the call.
  bool has_operand = false;

  bool is_binary() const {
    return kind != Kind::cast && kind != Kind::conjugate && kind != Kind::round &&
           kind != Kind::bitcast;
  }
  friend auto operator<=>(const ElementOp &, const ElementOp &) = default;
};

/// Throws a Fault::type unless `op` applies to elements of type `input`.
void check_input(const ElementOp &op, ElementType input);
/// Its name in the text of a Problem.
std::string_view to_string(ElementOp::Kind kind);

/// A stage takes no more, so that a call can keep their addresses on the stack.
inline constexpr size_t max_operands = 8;

struct Epilogue {
  ElementType source;
  std::vector<ElementOp> ops;
  bool accumulate = false;

  ElementType result() const { return ops.empty() ? source : ops.back().result; }
  /// How many complex factors the call supplies: one for each binary operation that has no
  /// operand, then beta if it accumulates.
  int factor_count() const;
  /// Those of its operands, in the order of their operations.
  std::vector<ElementType> operand_types() const;
  bool operator==(const Epilogue &) const = default;
};

/// Throws a Fault::type unless every operation of `epilogue` applies to what it is given.
void check_types(const Epilogue &epilogue);

/// The real type, f32 or f64, in which values of `type` are scaled and summed.
ElementType compute_type(ElementType type);

} // namespace reaxis::core

// The rules of epilogue.h, spelt out once as operations that leave a tier nothing to decide.

#pragma once

#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/kernel/float_format.h"

namespace reaxis::core {

/// Replaces each part of an element, of type `from`, by one of type `to`.
struct Primitive {
  enum class Kind {
    // Conversions. The floats of all but the first two are f32 or f64.
    unpack,       ///< A packed float to f32, exactly.
    pack,         ///< f32 to a packed float, to nearest even.
    test,         ///< An integer or a float to the bool 0 or 1.
    wrap,         ///< An integer to another.
    round,        ///< An integer or a float to a float, to nearest even.
    saturate,     ///< A float to an integer.
    round_to_odd, ///< A 64-bit integer to f64, or f64 to f32. It truncates, and sets the last bit
                  ///< if anything was lost, so that packing the result rounds only once.

    // Between a 4-bit integer, in the low bits of a byte, and an 8-bit one.
    extend_half, ///< i4 to i8.
    wrap_half,   ///< Keeps the low bits.
    clamp_half,  ///< Limits an i8 or u8 to the range of `to`, and keeps the low bits.

    // These take the call's factor number `factor`, or the element of the operand number `operand`.
    multiply,
    divide,
    add,
    subtract,
    at_least,
    at_most,
    take_half, ///< Shifts a byte right by that much, and keeps the low four bits.

    nearest,   ///< The integer that is nearest, or even.
    conjugate, ///< Flips the sign of the imaginary part.
    add_old,   ///< Adds what the primitives that are `on_old` have left.
    tidy_nan,  ///< Makes any NaN the canonical one.
  };

  Kind kind;
  ElementType from;
  ElementType to;
  int factor = -1;
  int operand = -1;
  /// Whether it works on the element that the destination holds, and not on the source's.
  bool on_old = false;
  bool is_in_range = false; ///< Of a division, as for an ElementOp.
};

/// The type of each part of an element.
ElementType part_type(ElementType type);

std::vector<Primitive> lower_epilogue(const Epilogue &epilogue);
/// Those that convert a real number. A sum takes each term to the compute type, and the total back.
std::vector<Primitive> lower_cast(ElementType from, ElementType to);

} // namespace reaxis::core

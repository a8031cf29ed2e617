#include "runtime/core/kernel/lower_epilogue.h"

#include <utility>

namespace reaxis::core {
namespace {

using Kind = Primitive::Kind;

constexpr ElementType u8{ElementType::Kind::unsigned_int, 1};
constexpr ElementType f32 = f32_format.type, f64 = f64_format.type;

/// One element on its way through the primitives.
struct Operand {
  std::vector<Primitive> &primitives;
  ElementType type;
  bool is_old = false;

  void apply(Kind kind, ElementType to, int factor = -1) {
    primitives.push_back({kind, std::exchange(type, to), to, factor, is_old});
  }

  void convert(ElementType to) {
    if (type == to)
      return;
    if (type.kind == ElementType::Kind::boolean) {
      apply(Kind::test, type);
      type = u8;
    } else if (type.is_float() && format_of(type).is_packed()) {
      apply(Kind::unpack, f32);
    }
    if (type == to)
      return;
    if (to.kind == ElementType::Kind::boolean)
      apply(Kind::test, to);
    else if (to.is_integer())
      apply(type.is_float() ? Kind::saturate : Kind::wrap, to);
    else if (format_of(to).is_packed())
      pack(format_of(to));
    else
      apply(Kind::round, to);
  }

  void pack(FloatFormat format) {
    // An integer that f32 has to round is harmless if it overflows the format anyway.
    if (type.is_integer() && (type.bytes < 4 || format.bias() < f32_format.fraction_bits))
      apply(Kind::round, f32);
    else if (type.is_integer())
      apply(type.bytes == 8 ? Kind::round_to_odd : Kind::round, f64);
    if (type == f64)
      apply(Kind::round_to_odd, f32);
    apply(Kind::pack, format.type);
  }
};

} // namespace

ElementType part_type(ElementType type) { return type.is_complex() ? compute_type(type) : type; }

std::vector<Primitive> lower_epilogue(const Epilogue &epilogue) {
  std::vector<Primitive> primitives;
  ElementType type = epilogue.source;
  Operand value{primitives, part_type(type)};
  int factor = 0;
  // An integer gives no NaN, unless it is multiplied.
  const bool reads_nan = value.type.is_float();
  bool may_give_nan = epilogue.accumulate;
  for (const ElementOp &op : epilogue.ops) {
    // A product stays in the compute type until it is known whether a sum comes next.
    value.convert(part_type(std::exchange(type, op.result)));
    may_give_nan |=
        op.kind == ElementOp::Kind::scale || (op.kind == ElementOp::Kind::cast && reads_nan);
    switch (op.kind) {
    case ElementOp::Kind::cast:
      value.convert(part_type(type));
      break;
    case ElementOp::Kind::scale:
      value.convert(compute_type(type));
      value.apply(Kind::multiply, value.type, factor++);
      break;
    case ElementOp::Kind::conjugate:
      if (type.is_complex())
        value.apply(Kind::conjugate, value.type);
    }
  }
  if (epilogue.accumulate) {
    Operand old{primitives, part_type(type), true};
    old.convert(compute_type(type));
    value.convert(old.type);
    old.apply(Kind::multiply, old.type, factor);
    value.apply(Kind::add_old, old.type);
  }
  value.convert(part_type(type));
  if (may_give_nan && value.type.is_float())
    value.apply(Kind::tidy_nan, value.type);
  return primitives;
}

} // namespace reaxis::core

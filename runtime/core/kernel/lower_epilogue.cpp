#include "runtime/core/kernel/lower_epilogue.h"

#include <utility>

namespace reaxis::core {
namespace {

using PrimitiveKind = Primitive::Kind;

constexpr ElementType u8{ElementType::Kind::unsigned_int, 1}, i8{ElementType::Kind::signed_int, 1};
constexpr ElementType f32 = f32_format.type, f64 = f64_format.type;

/// One element on its way through the primitives.
struct Value {
  std::vector<Primitive> &primitives;
  ElementType type;
  bool is_old = false;
  bool was_packed_exactly = false; ///< By the last primitive.

  void apply(PrimitiveKind kind, ElementType to, int factor = -1, int operand = -1) {
    primitives.push_back({kind, std::exchange(type, to), to, factor, operand, is_old});
    was_packed_exactly = false;
  }

  void convert(ElementType to) {
    if (type == to)
      return;
    if (type.kind == ElementType::Kind::boolean) {
      apply(PrimitiveKind::test, type);
      type = u8;
    } else if (was_packed_exactly && type == primitives.back().to) {
      primitives.pop_back();
      type = f32;
      was_packed_exactly = false;
    } else if (type.is_float() && format_of(type).is_packed()) {
      apply(PrimitiveKind::unpack, f32);
    } else if (type.kind == ElementType::Kind::int4) {
      apply(PrimitiveKind::extend_half, i8);
    } else if (type.kind == ElementType::Kind::uint4) {
      type = u8;
    }
    if (type == to)
      return;
    if (to.kind == ElementType::Kind::boolean)
      apply(PrimitiveKind::test, to);
    else if (to.is_integer() && to.is_half_byte())
      halve(to);
    else if (to.is_integer())
      apply(type.is_float() ? PrimitiveKind::saturate : PrimitiveKind::wrap, to);
    else if (format_of(to).is_packed())
      pack(format_of(to));
    else
      apply(PrimitiveKind::round, to);
  }

  void halve(ElementType to) {
    const PrimitiveKind kind =
        type.is_float() ? PrimitiveKind::clamp_half : PrimitiveKind::wrap_half;
    convert(to.is_signed() ? i8 : u8);
    apply(kind, to);
  }

  void pack(FloatFormat format) {
    const bool is_exact = type.is_integer() && type.value_bits() <= format.fraction_bits + 1;
    // An integer that f32 has to round is harmless if it overflows the format anyway.
    if (type.is_integer() && (type.bytes < 4 || format.bias() < f32_format.fraction_bits))
      apply(PrimitiveKind::round, f32);
    else if (type.is_integer())
      apply(type.bytes == 8 ? PrimitiveKind::round_to_odd : PrimitiveKind::round, f64);
    if (type == f64)
      apply(PrimitiveKind::round_to_odd, f32);
    apply(PrimitiveKind::pack, format.type);
    was_packed_exactly = is_exact;
  }
};

} // namespace

ElementType part_type(ElementType type) { return type.is_complex() ? compute_type(type) : type; }

std::vector<Primitive> lower_epilogue(const Epilogue &epilogue) {
  std::vector<Primitive> primitives;
  ElementType type = epilogue.source;
  Value value{primitives, part_type(type)};
  int factor = 0, operand = 0;
  // An integer gives no NaN, unless it is computed on.
  bool reads_nan = value.type.is_float();
  bool may_give_nan = false;
  const auto finish = [&](ElementType as) {
    value.convert(part_type(as));
    if (std::exchange(may_give_nan, false) && value.type.is_float() &&
        format_of(value.type).has_nan())
      value.apply(PrimitiveKind::tidy_nan, value.type);
  };
  for (const ElementOp &op : epilogue.ops) {
    // A product stays in the compute type until it is known whether a sum comes next.
    const ElementType input = std::exchange(type, op.result);
    value.convert(part_type(input));
    const auto compute = [&](PrimitiveKind kind) {
      value.convert(compute_type(type));
      value.apply(kind, value.type, op.is_binary() && !op.has_operand ? factor++ : -1,
                  op.has_operand ? operand++ : -1);
      if (op.kind != ElementOp::Kind::scale || op.has_operand)
        value.convert(part_type(type));
      may_give_nan = true;
    };
    switch (op.kind) {
    case ElementOp::Kind::cast:
      value.convert(part_type(type));
      may_give_nan |= reads_nan;
      break;
    case ElementOp::Kind::conjugate:
      if (type.is_complex())
        value.apply(PrimitiveKind::conjugate, value.type);
      break;
    case ElementOp::Kind::scale:
      compute(PrimitiveKind::multiply);
      break;
    case ElementOp::Kind::divide:
      compute(PrimitiveKind::divide);
      break;
    case ElementOp::Kind::divide_in_range:
      compute(PrimitiveKind::divide);
      primitives.back().is_in_range = true;
      may_give_nan = reads_nan = false;
      break;
    case ElementOp::Kind::add:
      compute(PrimitiveKind::add);
      break;
    case ElementOp::Kind::subtract:
      compute(PrimitiveKind::subtract);
      break;
    case ElementOp::Kind::at_least:
      compute(PrimitiveKind::at_least);
      break;
    case ElementOp::Kind::at_most:
      compute(PrimitiveKind::at_most);
      break;
    case ElementOp::Kind::round:
      compute(PrimitiveKind::nearest);
      break;
    case ElementOp::Kind::bitcast:
      finish(input);
      value.type = part_type(type);
      reads_nan = value.type.is_float();
      break;
    case ElementOp::Kind::take_half:
      value.apply(PrimitiveKind::take_half, type, -1, operand++);
    }
  }
  if (epilogue.accumulate) {
    Value old{primitives, part_type(type), true};
    old.convert(compute_type(type));
    value.convert(old.type);
    old.apply(PrimitiveKind::multiply, old.type, factor);
    value.apply(PrimitiveKind::add_old, old.type);
    may_give_nan = true;
  }
  finish(type);
  return primitives;
}

std::vector<Primitive> lower_cast(ElementType from, ElementType to) {
  std::vector<Primitive> primitives;
  Value{primitives, from}.convert(to);
  return primitives;
}

} // namespace reaxis::core

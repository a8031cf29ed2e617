#include "runtime/core/kernel/epilogue.h"

#include "runtime/core/support/error.h"

#include <algorithm>

namespace reaxis::core {
namespace {

void check_numeric(ElementType type, std::string_view operation) {
  if (type.is_opaque())
    fail(Fault::type, operation, ": ", to_string(type),
         " is an opaque type, which can be moved but has no arithmetic");
}

} // namespace

std::string_view to_string(ElementOp::Kind kind) {
  using enum ElementOp::Kind;
  switch (kind) {
  case cast:
    return "cast";
  case scale:
    return "scale";
  case conjugate:
    return "conj";
  case divide:
    return "divide";
  case divide_in_range:
    return "divide_in_range";
  case add:
    return "offset";
  case subtract:
    return "subtract";
  case at_least:
    return "at_least";
  case at_most:
    return "at_most";
  case round:
    return "round";
  case bitcast:
    return "bitcast";
  case take_half:
    break;
  }
  return "take_half";
}

void check_input(const ElementOp &op, ElementType input) {
  using enum ElementOp::Kind;
  const bool is_bound = op.kind == at_least || op.kind == at_most;
  const std::string_view name = is_bound ? "clip" : to_string(op.kind);
  check_numeric(input, name);
  check_numeric(op.result, name);
  if (input.is_complex() != op.result.is_complex())
    fail(Fault::type, name, ": cannot cast ", to_string(input), " to ", to_string(op.result),
         ": both types must be real, or both complex");
  if ((is_bound && input.is_complex()) || (op.kind == bitcast && input.bytes != op.result.bytes) ||
      (op.kind == take_half && !(input.is_half_byte() && op.has_operand)) ||
      (op.has_operand && !op.is_binary()))
    fail(Fault::type, name, " does not apply to ", to_string(input));
}

void check_types(const Epilogue &epilogue) {
  ElementType type = epilogue.source;
  for (const ElementOp &op : epilogue.ops) {
    check_input(op, type);
    type = op.result;
  }
  if (epilogue.accumulate)
    check_numeric(type, "accumulate");
  if (epilogue.accumulate && type.is_half_byte())
    fail(Fault::type, "accumulate: cannot add to ", to_string(type),
         ", whose elements share their bytes");
  if (epilogue.operand_types().size() > max_operands)
    fail(Fault::input, "one pass takes at most ", max_operands, " operands");
}

int Epilogue::factor_count() const {
  const auto has_factor = [](const ElementOp &op) { return op.is_binary() && !op.has_operand; };
  return static_cast<int>(std::ranges::count_if(ops, has_factor)) + (accumulate ? 1 : 0);
}

std::vector<ElementType> Epilogue::operand_types() const {
  std::vector<ElementType> types;
  for (const ElementOp &op : ops)
    if (op.has_operand)
      types.push_back(op.kind == ElementOp::Kind::take_half
                          ? ElementType{ElementType::Kind::unsigned_int, 1}
                          : compute_type(op.result));
  return types;
}

ElementType compute_type(ElementType type) {
  const bool single = type.is_complex() ? type.bytes == 8 : type.is_float() && type.bytes <= 4;
  return {ElementType::Kind::ieee_float, single ? 4 : 8};
}

} // namespace reaxis::core

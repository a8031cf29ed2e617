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

void check_operand(const ElementOp &op, ElementType operand) {
  switch (op.kind) {
  case ElementOp::Kind::scale:
    return check_numeric(operand, "scale");
  case ElementOp::Kind::conjugate:
    return check_numeric(operand, "conj");
  case ElementOp::Kind::cast:
    check_numeric(operand, "cast");
  }
  check_numeric(op.result, "cast");
  if (operand.is_complex() != op.result.is_complex())
    fail(Fault::type, "cast: cannot cast ", to_string(operand), " to ", to_string(op.result),
         ": both types must be real, or both complex");
}

void check_types(const Epilogue &epilogue) {
  ElementType type = epilogue.source;
  for (const ElementOp &op : epilogue.ops) {
    check_operand(op, type);
    type = op.result;
  }
  if (epilogue.accumulate)
    check_numeric(type, "accumulate");
}

int Epilogue::factor_count() const {
  return static_cast<int>(std::ranges::count(ops, ElementOp::Kind::scale, &ElementOp::kind)) +
         (accumulate ? 1 : 0);
}

ElementType compute_type(ElementType type) {
  const bool single = type.is_complex() ? type.bytes == 8 : type.is_float() && type.bytes <= 4;
  return {ElementType::Kind::ieee_float, single ? 4 : 8};
}

} // namespace reaxis::core

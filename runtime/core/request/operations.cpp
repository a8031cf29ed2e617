#include "runtime/core/request/operations.h"

#include "runtime/core/support/overloaded.h"

namespace reaxis::core {

using Kind = ElementOp::Kind;

std::vector<Operation> operations_of(const Arithmetic &step, ElementType input) {
  using Operations = std::vector<Operation>;
  const auto with = [&](Kind kind, const Values &values) -> Operation {
    if (values.is_scalar())
      return {{kind, input}, values.list.front()};
    return {{kind, input, true}, 0, &values};
  };
  return match(
      step, [](const Cast &cast) { return Operations{{{Kind::cast, cast.to}}}; },
      [&](const Scale &scale) { return Operations{{{Kind::scale, input}, scale.factor}}; },
      [&](const Conjugate &) { return Operations{{{Kind::conjugate, input}}}; },
      [&](const Combine &combine) { return Operations{with(kind_of(combine.op), combine.values)}; },
      [&](const Clip &clip) {
        return Operations{with(Kind::at_least, clip.low), with(Kind::at_most, clip.high)};
      },
      [&](const Round &) { return Operations{{{Kind::round, input}}}; });
}

void drop_idle_casts(Epilogue &epilogue) {
  std::vector<ElementOp> &ops = epilogue.ops;
  for (size_t index = ops.size(); index-- > 1;) {
    const ElementOp &before = ops[index - 1];
    // A cast also tidies NaNs, which these do not.
    const bool moves_bits = before.kind == Kind::conjugate || before.kind == Kind::bitcast;
    if (ops[index] == ElementOp{Kind::cast, before.result} && !moves_bits &&
        !(epilogue.accumulate && index + 1 == ops.size()))
      ops.erase(ops.begin() + ptrdiff_t(index));
  }
}

} // namespace reaxis::core

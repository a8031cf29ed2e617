// The arrays that a call gives for the `$` names of a request.

#pragma once

#include "python/src/array.h"

namespace reaxis::python {

class Operands {
public:
  /// `given` is None, or maps names to anything that NumPy takes for an array of real numbers. With
  /// `takes_spare`, it may hold more names than are `wanted`. They lie where `src` does.
  Operands(std::span<const OperandInfo> wanted, nb::handle given, const Array &src,
           bool takes_spare = false);

  void add_to(reaxis_call &call) const {
    call.operands = operands_.data();
    call.operand_count = operands_.size();
  }

private:
  std::vector<Array> arrays_;
  std::vector<Operand> operands_;
};

} // namespace reaxis::python

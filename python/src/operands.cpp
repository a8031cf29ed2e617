#include "python/src/operands.h"

#include "python/src/gil.h"

#include <nanobind/stl/string.h>

namespace reaxis::python {

Operands::Operands(std::span<const OperandInfo> wanted, nb::handle given, const Array &src,
                   bool takes_spare) {
  if (wanted.empty() && given.is_none())
    return;
  nb::dict dtypes;
  for (const OperandInfo &operand : wanted)
    dtypes[operand.name.c_str()] = numpy_dtype(operand.dtype);
  const nb::object arrays = call_python("reaxis._arrays", "as_operands",
                                        nb::make_tuple(dtypes, given, takes_spare, src.launch()));
  for (const OperandInfo &operand : wanted) {
    arrays_.push_back(Array::input(arrays[operand.name.c_str()]));
    operands_.push_back({operand.name.c_str(), arrays_.back().tensor(operand.dtype)});
  }
}

} // namespace reaxis::python

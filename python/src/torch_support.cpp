#include "python/src/torch_support.h"

#include "python/src/array.h"
#include "python/src/gil.h"
#include "python/src/operation.h"
#include "python/src/torch_kernels.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace reaxis::python {
namespace {

void make_operation(Operation *self, const std::string &text, const std::vector<int64_t> &values,
                    DType dtype, const std::vector<int64_t> &shape, bool is_adjoint,
                    std::optional<int> gpu_index) {
  new (self) Operation(fill_in(whole(text), values), dtype, shape, is_adjoint, gpu_index);
}

/// Each array comes with the type of its elements. `out` is dense, and of the result's size.
void call_operation(const Operation &operation, nb::handle x, nb::handle out,
                    const std::vector<std::pair<nb::object, DType>> &given, int threads) {
  const Array src = Array::input(x), dst = Array::input(out);
  if (!dst.is_row_major() || !std::ranges::equal(dst.shape(), operation.shape()) ||
      dst.element_bytes() != REAXIS_DTYPE_BYTES(operation.dtype()) ||
      src.element_bytes() != REAXIS_DTYPE_BYTES(operation.source_dtype()))
    throw nb::type_error("the arrays are not of the types that the operation was made for");
  std::vector<Array> arrays;
  std::vector<Tensor> operands;
  operands.reserve(given.size());
  for (const auto &[array, dtype] : given)
    operands.push_back(arrays.emplace_back(Array::input(array)).tensor(dtype));
  const Tensor source = src.tensor(operation.source_dtype());
  void *result = dst.data();
  reaxis_call call = torch::call_on_threads(threads);
  call.stream = src.stream();
  without_gil([&] { operation.run(source, result, operands, call); });
}

} // namespace

void bind_torch_support(nb::module_ &module) {
  module.def("register_torch_kernels", torch::register_kernels);
  module.def("fill_in", [](const std::string &text, const std::vector<int64_t> &values) {
    return fill_in(text, values);
  });
  nb::class_<Operation>(module, "Operation")
      .def("__init__", make_operation, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("__call__", call_operation)
      .def_prop_ro("dtype", &Operation::dtype)
      .def_prop_ro("shape", &Operation::shape)
      .def_prop_ro("operand_dtypes", &Operation::operand_dtypes)
      .def_prop_ro("needs_dense_source", &Operation::needs_dense_source)
      .def_prop_ro("text", &Operation::text);
}

} // namespace reaxis::python

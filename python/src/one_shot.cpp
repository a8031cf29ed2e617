#include "python/src/one_shot.h"

#include "python/src/gil.h"
#include "python/src/operands.h"
#include "python/src/operation.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace reaxis::python {
namespace {

using namespace nb::literals;

std::vector<int64_t> output_shape(const char *steps, const std::vector<int64_t> &shape) {
  return Request(steps, Tensor{nullptr, REAXIS_U8, shape.size(), shape.data()}).output_shape();
}

/// A one-shot call of `steps` that only move elements, and give `shape`.
nb::object move(nb::handle x, const char *steps, const std::vector<int64_t> &shape, nb::handle out,
                int threads) {
  const Array src = Array::input(x);
  const Array dst = out.is_none() ? src.allocate(src.dtype(), shape) : src.output(out, src.dtype());
  const DType type = REAXIS_BYTES(src.element_bytes());
  const reaxis_call call{.size = sizeof call, .threads = threads, .stream = src.stream()};
  const reaxis_options options = options_for(src.gpu_index());
  run_on_separate_memory(src, dst, [&](const Array &from) {
    const Tensor source = from.tensor(type), destination = dst.tensor(type);
    const GilRelease released;
    return reaxis_apply(&source, &destination, steps, &options, &call);
  });
  return out.is_none() ? dst.object() : nb::borrow(out);
}

/// Any steps, ready for one-shot calls on arrays of one type and shape and of any strides.
class Steps {
public:
  Steps(const std::string &type, std::string steps)
      : steps_(whole(std::move(steps))), request_(Request(type).append(steps_)),
        operands_(request_.operands()) {
    if (request_.output().strides_bytes)
      throw nb::value_error(
          "a one-shot call takes the strides of its result from out=; leave out 'into'");
  }

  nb::object call(nb::handle x, nb::handle out, nb::handle given, int threads) const {
    const Tensor input = request_.input(), output = request_.output();
    const Array src = Array::input(x);
    if (src.element_bytes() != REAXIS_DTYPE_BYTES(input.dtype))
      throw nb::type_error("the array is not of the type that these steps were made for");
    const bool keeps_dtype = output.dtype == input.dtype;
    const nb::object dtype = keeps_dtype ? nb::borrow(src.dtype()) : numpy_dtype(output.dtype);
    const std::span shape(output.shape, output.rank);
    const Array dst = out.is_none() ? src.allocate(dtype, stored_shape(output.dtype, shape))
                                    : src.output(out, dtype);
    const Tensor destination = dst.tensor(output.dtype, shape);
    const Operands operands(operands_, given, src);
    reaxis_call call{.size = sizeof call, .threads = threads, .stream = src.stream()};
    const reaxis_options options = options_for(src.gpu_index());
    operands.add_to(call);
    run_on_separate_memory(src, dst, [&](const Array &from) {
      const Tensor source = from.tensor(input.dtype);
      const GilRelease released;
      return reaxis_apply(&source, &destination, steps_.c_str(), &options, &call);
    });
    return out.is_none() ? dst.object() : nb::borrow(out);
  }

  std::vector<int64_t> shape() const { return request_.output_shape(); }

private:
  std::string steps_;
  Request request_;
  std::vector<OperandInfo> operands_;
};

} // namespace

void bind_one_shot(nb::module_ &module) {
  module.def("output_shape", output_shape);
  module.def("move", move, "x"_a, "steps"_a, "shape"_a, "out"_a.none(), "threads"_a = 0);
  nb::class_<Steps>(module, "Steps")
      .def(nb::init<const std::string &, std::string>())
      .def("__call__", &Steps::call, "x"_a, "out"_a.none(), "operands"_a = nb::none(),
           "threads"_a = 0)
      .def_prop_ro("shape", &Steps::shape);
}

} // namespace reaxis::python

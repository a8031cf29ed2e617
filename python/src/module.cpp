// reaxis._core: what the Python package needs of the C API.

#include "python/src/array.h"
#include "python/src/capsule.h"
#include "python/src/gil.h"
#include "python/src/plan.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace reaxis::python {
namespace {

using namespace nb::literals;

nb::object exception_for(reaxis_status status) {
  switch (status) {
  case REAXIS_ERROR_INPUT:
    return nb::borrow(PyExc_ValueError);
  case REAXIS_ERROR_AXIS:
    return nb::module_::import_("numpy.exceptions").attr("AxisError");
  case REAXIS_ERROR_TYPE:
    return nb::borrow(PyExc_TypeError);
  case REAXIS_ERROR_MEMORY:
    return nb::borrow(PyExc_MemoryError);
  default:
    return nb::borrow(PyExc_RuntimeError);
  }
}

void translate(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error &error) {
    const nb::object type = exception_for(error.status());
    enter_python([&] { PyErr_Format(type.ptr(), "%s", error.what()); });
  }
}

std::vector<int64_t> output_shape(const char *steps, const std::vector<int64_t> &shape) {
  return Request(steps, Tensor{nullptr, REAXIS_U8, shape.size(), shape.data()}).output_shape();
}

/// A one-shot call of `steps` that only move elements, and give `shape`.
nb::object move(nb::handle x, const char *steps, const std::vector<int64_t> &shape, nb::handle out,
                int threads) {
  const Array src = Array::input(x);
  const Array dst =
      out.is_none() ? Array::allocate(src.dtype(), shape) : Array::output(out, src.dtype());
  const DType type = REAXIS_BYTES(src.element_bytes());
  const reaxis_call call{.size = sizeof call, .threads = threads};
  run_on_separate_memory(src, dst, [&](const Array &from) {
    const Tensor source = from.tensor(type), destination = dst.tensor(type);
    const GilRelease released;
    return reaxis_apply(&source, &destination, steps, nullptr, &call);
  });
  return out.is_none() ? dst.object() : nb::borrow(out);
}

nb::dict counters() {
  const Stats totals = stats();
  nb::dict named;
  named["compiles"] = totals.compiles;
  named["compile_failures"] = totals.compile_failures;
  named["compile_seconds"] = totals.compile_seconds;
  named["hits"] = totals.memory_hits + totals.disk_hits;
  named["disk_hits"] = totals.disk_hits;
  named["misses"] = totals.misses;
  named["evictions"] = totals.memory_evictions + totals.disk_evictions;
  named["bytes_held"] = totals.memory_bytes;
  named["one_shot_calls"] = totals.one_shot_calls;
  named["one_shot_generic_calls"] = totals.one_shot_generic_calls;
  return named;
}

void bind(nb::module_ &module) {
  import_numpy();
  nb::register_exception_translator(translate);
  // A plan in a daemon thread or a global may outlive the interpreter, which is no fault.
  nb::set_leak_warnings(false);

  module.attr("version") = reaxis_version();
  module.def("output_shape", output_shape);
  module.def("move", move, "x"_a, "steps"_a, "shape"_a, "out"_a.none(), "threads"_a = 0);
  module.def("view_capsule", view_capsule, "capsule"_a.none(), "is_output"_a = false);
  module.def("counters", counters);
  module.def("wait", [] { run_interruptibly([](const std::stop_token &) { wait(); }); });
  module.def("set_setting", set_setting, "name"_a, "value"_a.none(), nb::call_guard<GilRelease>());
  bind_plan(module);
}

} // namespace
} // namespace reaxis::python

NB_MODULE(_core, module) { reaxis::python::bind(module); }

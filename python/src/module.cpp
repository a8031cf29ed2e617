// reaxis._core: what the Python package needs of the C API.

#include "python/src/array.h"
#include "python/src/capsule.h"
#include "python/src/gil.h"
#include "python/src/one_shot.h"
#include "python/src/plan.h"
#include "python/src/torch_support.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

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
  module.def("view_capsule", view_capsule, "capsule"_a.none(), "is_output"_a = false);
  module.def("read_device_capsule", read_device_capsule, "capsule"_a.none(), "is_output"_a);
  module.def("counters", counters);
  module.def("wait", [] { run_interruptibly([](const std::stop_token &) { wait(); }); });
  module.def("set_setting", set_setting, "name"_a, "value"_a.none(), nb::call_guard<GilRelease>());
  bind_one_shot(module);
  bind_plan(module);
  bind_torch_support(module);
}

} // namespace
} // namespace reaxis::python

NB_MODULE(_core, module) { reaxis::python::bind(module); }

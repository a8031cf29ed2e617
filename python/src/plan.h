#pragma once

#include <nanobind/nanobind.h>

namespace reaxis::python {

/// Adds the class `Plan`.
void bind_plan(nanobind::module_ &module);

} // namespace reaxis::python

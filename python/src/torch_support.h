#pragma once

#include <nanobind/nanobind.h>

namespace reaxis::python {

/// What reaxis.torch needs of the extension module.
void bind_torch_support(nanobind::module_ &module);

} // namespace reaxis::python

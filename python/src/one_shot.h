#pragma once

#include <nanobind/nanobind.h>

namespace reaxis::python {

/// Adds what the one-shot functions are made of.
void bind_one_shot(nanobind::module_ &module);

} // namespace reaxis::python

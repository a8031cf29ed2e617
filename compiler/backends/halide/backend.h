// The Halide back end. Halide itself is in a module beside the compiler library, which is loaded
// when it is first needed.

#pragma once

#include "compiler/backends/backend.h"

namespace reaxis::compiler {

extern const Backend halide_backend;

} // namespace reaxis::compiler

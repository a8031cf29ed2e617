// What is known of the size of the numbers in a stage, from its types and its values.

#pragma once

#include "runtime/core/request/program.h"

namespace reaxis::core {

/// Turns each `divide` into a `divide_in_range` where that is proved. It takes numbers that began
/// as integers, and have since met only values that are written in the request.
void mark_divisions_in_range(Program &program);

} // namespace reaxis::core

#pragma once

#include "runtime/core/request.h"

namespace reaxis::core {

/// A request with the `steps` of another, on this `input`. Throws if they do not suit it.
Request apply_steps(TensorType input, std::span<const Step> steps);

} // namespace reaxis::core

// In a request, a scale of integers waits for the next cast, so that its product is not truncated.

#pragma once

#include "runtime/core/request/request.h"

namespace reaxis::core {

/// Whether a cast appended to `request` would end such a wait.
bool has_waiting_scale(const Request &request);

/// Steps with the result of `request`, in which each scale acts where it stands:
///
///     u8  scale cast(f32)    becomes    cast(f32) scale
///     u16 scale cast(u8)     becomes    cast(f64) scale cast(u8)
///     u8  scale cast(u8)     stays, since that is what a scale does by itself
std::vector<Step> resolve_waiting_scales(const Request &request);

} // namespace reaxis::core

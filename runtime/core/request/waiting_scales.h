// In a request, a scale of integers waits for the next cast, so that its product is not truncated.
// So does any other arithmetic.

#pragma once

#include "runtime/core/request/request.h"

namespace reaxis::core {

/// Whether a cast appended to `request` would find arithmetic waiting for it.
bool has_waiting_scale(const Request &request);

struct ResolvedStep {
  Step step;
  size_t index;      ///< Of the request's step whose shapes it has.
  ElementType input; ///< Which may differ from that step's.
};

/// Steps with the result of `request`, in which each acts where it stands:
///
///     u8  scale cast(f32)    becomes    cast(f32) scale
///     u16 scale cast(u8)     becomes    cast(f64) scale cast(u8)
///     u8  scale cast(u8)     stays, since that is what a scale does by itself
std::vector<ResolvedStep> resolve_waiting_scales(const Request &request);

} // namespace reaxis::core

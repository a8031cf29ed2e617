// Checks every element of a result against the Request itself, sharing nothing with the
// normaliser or the kernels.

#pragma once

#include "tools/measure/buffers.h"

namespace reaxis::measure {

/// Whether all its steps permute, flip or reshape whole bytes.
bool only_rearranges(const core::Request &request);

/// Describes the first thing wrong with the destination, which was poisoned before `request` ran
/// from one of `buffers` to the other. It takes only a request that only rearranges.
std::optional<std::string> find_error(const core::Request &request,
                                      std::span<const int64_t> extents, const Buffers &buffers);

} // namespace reaxis::measure

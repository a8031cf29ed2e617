// What each Step accepts, and the type of its result.

#pragma once

#include "runtime/core/request/request.h"

namespace reaxis::core {

/// Throws unless `step` applies to a tensor of `type`, which becomes that of its result. It leaves
/// `step` in checked form, and adds to `symbols` what that needs.
void check_step(Step &step, TensorType &type, Symbols &symbols);

/// Which symbols `shape` holds. Throws if one occurs twice.
uint64_t symbols_of(const Shape &shape);

/// `axis` counted from the front. `step` starts the message if it is out of range.
int64_t checked_axis(std::string_view step, int64_t axis, size_t rank);
std::vector<int64_t> distinct_axes(std::string_view step, std::span<const int64_t> axes,
                                   size_t rank);
std::vector<int64_t> all_axes(size_t rank);

} // namespace reaxis::core

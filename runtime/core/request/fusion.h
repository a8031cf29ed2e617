// Turns the movement of a Request into as few loop nests as will do.

#pragma once

#include "runtime/core/kernel/problem.h"
#include "runtime/core/request/request.h"

namespace reaxis::core {

using Nest = std::vector<Loop>;

/// Whether it only rearranges whole bytes at known strides, and does the same to every element.
bool stays_whole(const Request &request);

/// The nests that carry out the permutes, flips and reshapes of such a request, if it is not empty.
///
/// The first reads the source and the last writes the destination; there are at least
/// `least_count`, which is 1 or 2. Between two of them lies a dense tensor of the input's element
/// type.
std::vector<Nest> fuse_movement(const Request &request, size_t least_count);

} // namespace reaxis::core

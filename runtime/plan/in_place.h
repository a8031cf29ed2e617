// Runs the moves of a plan that rearranges one buffer.

#pragma once

#include "runtime/core/request/in_place.h"

#include <reaxis/reaxis.h>

namespace reaxis::runtime {

class Plan;

/// A sixteenth of the tensor, or up to 4 MiB.
int64_t in_place_workspace_bytes(int64_t tensor_bytes);

/// `workspace` has that many bytes. It cannot fail.
void run_in_place(const Plan &plan, std::byte *data, std::span<const int64_t> extents,
                  std::span<std::byte> workspace, int64_t threads, const reaxis_call &call);

} // namespace reaxis::runtime

#pragma once

#include "dialects/IR/BufferOps.h"
#include "runtime/core/kernel/gpu/schedule.h"

namespace mlir::reaxis {

/// Replaces `copy`, which is all of a `gpu.func`, by what each thread of its grid does. `shared` is
/// the block's memory, if the schedule uses any.
void replaceByThreadCode(CopyOp copy, const core::gpu::Schedule &schedule,
                         const core::Target &target, Value shared);

} // namespace mlir::reaxis

#pragma once

#include "compiler/backends/halide/interface/pipelines.h"

namespace reaxis::compiler::halide {

/// A C++ function that builds, schedules and compiles `pipeline` with Halide, followed by the
/// lowered statement in a comment.
std::string write_listing(const Pipeline &pipeline, const PipelineText &text);

} // namespace reaxis::compiler::halide

#pragma once

#include "tools/reaxis/bench/measurement.h"

namespace reaxis::cli {

/// Times a request on copies of `buffers` in a GPU's memory, by the GPU's own clock.
Measurement time_calls_on_gpu(const core::Request &request, std::span<const int64_t> extents,
                              const measure::Buffers &buffers, const MeasurementSettings &settings);

} // namespace reaxis::cli

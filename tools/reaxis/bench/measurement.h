// Measures one request: its kernel beside a copy and the generic kernel, and what the kernel costs.

#pragma once

#include "runtime/core/kernel/target.h"
#include "tools/measure/buffers.h"
#include "tools/measure/timing.h"

#include <reaxis/reaxis.hpp>

namespace reaxis::cli {

struct MeasurementSettings {
  Options options; ///< With at least one thread.
  core::Target target;
  measure::TimingOptions timing;
  bool time_generic = true;
  std::optional<Plan> rival; ///< Another plan for the request, to take turns with.
};

struct Measurement {
  Backend tier = Backend::generic;
  std::vector<StageInfo> stages;
  double seconds = 0;
  double spread = 0;
  double copy_seconds = 0;
  std::optional<double> aligned_seconds; ///< If the destination is not.
  std::optional<double> generic_seconds;
  std::optional<double> rival_seconds;
  std::optional<double> compile_seconds;  ///< By a compiler that has already run once.
  std::optional<double> disk_hit_seconds; ///< For the whole plan.
};

/// `buffers` must fit the request. Throws if an output is wrong.
Measurement time_calls(const core::Request &request, std::span<const int64_t> extents,
                       const measure::Buffers &buffers, const MeasurementSettings &settings);
/// The same, and what the kernel costs.
Measurement take_measurement(const core::Request &request, std::span<const int64_t> extents,
                             const measure::Buffers &buffers, const MeasurementSettings &settings);

} // namespace reaxis::cli

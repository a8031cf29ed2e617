#include "tools/reaxis/bench/measurement.h"

#include "compiler/driver/compiler.h"
#include "compiler/driver/explain.h"
#include "runtime/format/lesson.h"
#include "tools/measure/check.h"
#include "tools/measure/copy_ceiling.h"
#include "tools/reaxis/bench/contenders.h"
#include "tools/reaxis/bench/gpu_measurement.h"

#include <algorithm>
#include <set>

namespace reaxis::cli {
namespace {

/// Makes as many calls as a plan may need to learn, under the conditions of the timing.
void let_learn(const measure::Contender &contender, const measure::TimingOptions &timing) {
  for (int call = 0; call < runtime::max_calls_to_learn; ++call) {
    if (timing.make_cold)
      timing.make_cold();
    contender(1);
  }
}

/// Compiles in this process, so that the figure is the same whether or not the kernel was cached.
double warm_compile_seconds(const StageInfo &stage, const core::Target &target) {
  core::KernelSpec spec{core::parse_problem(stage.problem), target, core::BackendId(stage.tier)};
  const compiler::PlannedSchedule planned = compiler::explain_schedule(spec);
  if (planned.schedule != stage.schedule &&
      std::ranges::count(planned.alternatives, stage.schedule) == 0)
    spec.schedule = stage.schedule;
  const core::Scope scope = setting("learning") == "1" ? core::Scope::all : core::Scope::guess;
  static std::set<Backend> warm_backends;
  if (warm_backends.insert(stage.tier).second)
    compiler::compile(spec, scope);
  const measure::Stopwatch stopwatch;
  compiler::compile(spec, scope);
  return stopwatch.seconds();
}

std::optional<double> disk_hit_seconds(const Request &request, const Options &options) {
  clear_cache(REAXIS_CACHE_MEMORY);
  const measure::Stopwatch stopwatch;
  const Plan plan(request, options);
  const double seconds = stopwatch.seconds();
  const std::vector<StageInfo> stages = plan.stages();
  const bool hit = std::ranges::count(stages, Origin::disk, &StageInfo::origin) > 0;
  return hit ? std::optional(seconds) : std::nullopt;
}

Measurement time_calls_on_cpu(const core::Request &request, std::span<const int64_t> extents,
                              const measure::Buffers &buffers,
                              const MeasurementSettings &settings) {
  const int threads = settings.options.threads;
  const Plan plan(to_string(request), settings.options);
  const bool is_compiled = plan.tier() != Backend::generic;
  const bool time_generic = is_compiled && settings.time_generic;
  const bool in_place = settings.options.one_buffer;
  const OperandValues values(request, extents);
  const auto writing = [&](const Plan &called, int64_t offset_bytes) {
    std::byte *dst = buffers.destination_origin() + offset_bytes;
    return contender_for(called, extents, values.operands, in_place ? dst : buffers.source_origin(),
                         dst);
  };

  std::vector<measure::Contender> contenders = {writing(plan, 0)};
  const measure::Contender aligned = writing(plan, -buffers.dst_offset_bytes());
  if (is_compiled && setting("learning") == "1") {
    if (buffers.dst_offset_bytes() != 0)
      let_learn(aligned, settings.timing);
    let_learn(contenders.front(), settings.timing);
  }
  Measurement measurement{.tier = plan.tier(), .stages = plan.stages()};

  if (time_generic || (is_compiled && !measure::only_rearranges(request))) {
    const Plan generic(plan.request(),
                       {.backend = Backend::generic, .threads = threads, .one_buffer = in_place});
    contenders.push_back(writing(generic, 0));
  }
  check_outputs(request, extents, buffers, contenders, in_place);

  contenders.resize(time_generic ? 2 : 1);
  if (settings.rival)
    let_learn(contenders.emplace_back(writing(*settings.rival, 0)), settings.timing);
  if (buffers.dst_offset_bytes() != 0)
    contenders.push_back(aligned);
  const measure::Timings timings =
      measure::time_beside_copy(contenders, buffers, threads, settings.timing);
  measurement.seconds = timings.seconds.front();
  measurement.spread = timings.spread;
  measurement.copy_seconds = timings.copy_seconds;
  if (time_generic)
    measurement.generic_seconds = timings.seconds[1];
  if (settings.rival)
    measurement.rival_seconds = timings.seconds[time_generic ? 2 : 1];
  if (buffers.dst_offset_bytes() != 0)
    measurement.aligned_seconds = timings.seconds.back();
  return measurement;
}

} // namespace

Measurement time_calls(const core::Request &request, std::span<const int64_t> extents,
                       const measure::Buffers &buffers, const MeasurementSettings &settings) {
  return (settings.target.is_gpu() ? time_calls_on_gpu : time_calls_on_cpu)(request, extents,
                                                                            buffers, settings);
}

Measurement take_measurement(const core::Request &request, std::span<const int64_t> extents,
                             const measure::Buffers &buffers, const MeasurementSettings &settings) {
  Measurement measurement = time_calls(request, extents, buffers, settings);
  if (measurement.tier != Backend::generic) {
    measurement.compile_seconds = 0;
    for (const StageInfo &stage : measurement.stages)
      *measurement.compile_seconds += warm_compile_seconds(stage, settings.target);
    measurement.disk_hit_seconds = disk_hit_seconds(to_string(request), settings.options);
  }
  return measurement;
}

} // namespace reaxis::cli

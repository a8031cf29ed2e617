#include "tools/reaxis/measurement.h"

#include "compiler/driver/compiler.h"
#include "compiler/driver/explain.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/format/lesson.h"
#include "tools/measure/check.h"
#include "tools/measure/copy_ceiling.h"
#include "tools/reaxis/arguments.h"

#include <algorithm>
#include <set>

namespace reaxis::cli {
namespace {

/// Ordinary numbers for each operand of a request.
struct OperandValues {
  OperandValues(const core::Request &request, std::span<const int64_t> extents)
      : declared(list_operands(request)) {
    core::SymbolValues storage;
    layouts.reserve(declared.size());
    for (const auto &[name, type] : declared) {
      const core::Layout &layout =
          layouts.emplace_back(type, request.symbols().evaluate(extents, storage));
      std::vector<std::byte> &values = bytes.emplace_back();
      for (int64_t index = 0; index < layout.element_count(); ++index)
        core::encode(0.5 + double(index % 61) / 64, type.element, values);
      operands.push_back({name.c_str(),
                          {values.data(), REAXIS_DTYPE(type.element.kind, type.element.bytes),
                           layout.shape().size(), layout.shape().data(), nullptr}});
    }
  }

  std::vector<core::Operand> declared;
  std::vector<core::Layout> layouts;
  std::vector<std::vector<std::byte>> bytes;
  std::vector<Operand> operands;
};

/// Calls `plan` as an engine would: through the C API, with its workspace already there.
measure::Contender contender_for(const Plan &plan, std::span<const int64_t> extents,
                                 std::span<const Operand> operands, const std::byte *src,
                                 std::byte *dst) {
  auto workspace =
      std::make_shared<std::vector<std::byte>>(plan.workspace_bytes({.extents = extents}));
  const reaxis_call call{.size = sizeof call,
                         .extents = extents.data(),
                         .extent_count = extents.size(),
                         .workspace = workspace->data(),
                         .workspace_bytes = workspace->size(),
                         .operands = operands.data(),
                         .operand_count = operands.size()};
  const bool is_plain = extents.empty() && operands.empty() && workspace->empty();
  return measure::repeating([plan, workspace, call, is_plain, src, dst] {
    check(reaxis_plan_run(plan.get(), src, dst, is_plain ? nullptr : &call));
  });
}

/// Makes as many calls as a plan may need to learn, under the conditions of the timing.
void let_learn(const measure::Contender &contender, const measure::TimingOptions &timing) {
  for (int call = 0; call < runtime::max_calls_to_learn; ++call) {
    if (timing.make_cold)
      timing.make_cold();
    contender(1);
  }
}

/// A rearrangement is checked against the request. Anything else must give the same bits on every
/// tier.
void check_outputs(const core::Request &request, std::span<const int64_t> extents,
                   const measure::Buffers &buffers, std::span<const measure::Contender> tiers,
                   bool in_place) {
  std::optional<std::vector<std::byte>> first_output;
  for (const measure::Contender &tier : tiers) {
    buffers.poison_destination();
    if (in_place)
      std::copy_n(buffers.source(), buffers.destination_bytes().size(), buffers.destination());
    tier(1);
    const std::span<const std::byte> output = buffers.destination_bytes();
    if (measure::only_rearranges(request)) {
      if (const auto error = measure::find_error(request, extents, buffers))
        core::fail(core::Fault::internal, &tier == tiers.data() ? "" : "with the generic kernel, ",
                   *error);
    } else if (!first_output) {
      first_output.emplace(output.begin(), output.end());
    } else if (!std::ranges::equal(output, *first_output)) {
      core::fail(core::Fault::internal, "the output differs from the generic kernel's");
    }
  }
}

/// Compiles in this process, so that the figure is the same whether or not the kernel was cached.
double warm_compile_seconds(const StageInfo &stage) {
  core::KernelSpec spec{core::parse_problem(stage.problem), configured_target(),
                        core::BackendId(stage.tier)};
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

Measurement time_calls(const core::Request &request, std::span<const int64_t> extents,
                       const measure::Buffers &buffers, const MeasurementSettings &settings) {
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
  if (buffers.dst_offset_bytes() != 0)
    contenders.push_back(aligned);
  const measure::Timings timings =
      measure::time_beside_copy(contenders, buffers, threads, settings.timing);
  measurement.seconds = timings.seconds.front();
  measurement.copy_seconds = timings.copy_seconds;
  if (time_generic)
    measurement.generic_seconds = timings.seconds[1];
  if (buffers.dst_offset_bytes() != 0)
    measurement.aligned_seconds = timings.seconds.back();
  return measurement;
}

} // namespace

Measurement take_measurement(const core::Request &request, std::span<const int64_t> extents,
                             const measure::Buffers &buffers, const MeasurementSettings &settings) {
  Measurement measurement = time_calls(request, extents, buffers, settings);
  if (measurement.tier != Backend::generic) {
    measurement.compile_seconds = 0;
    for (const StageInfo &stage : measurement.stages)
      *measurement.compile_seconds += warm_compile_seconds(stage);
    measurement.disk_hit_seconds = disk_hit_seconds(to_string(request), settings.options);
  }
  return measurement;
}

} // namespace reaxis::cli

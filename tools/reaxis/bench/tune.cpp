// reaxis tune: search for faster schedules, and record them for later plans.

#include "runtime/core/kernel/trial_data.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "runtime/os/cpus.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/bench/measurement.h"
#include "tools/reaxis/cached_choices.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/status_line.h"
#include "tools/reaxis/subcommands.h"
#include "tools/reaxis/suite.h"

#include <map>

namespace reaxis::cli {
namespace {

using Style = Column::Style;

constexpr const char *tune_details = R"(Each candidate's output is checked.
The best schedule goes into a tuning record in the cache folder, and later plans on
this kind of machine follow it. 'reaxis cache list' shows the records.
The times are taken afresh after the search, in turns with a plan that has no record.

Examples:
  reaxis tune 'bf16[14336,4096] transpose()'
  reaxis tune 'bf16[8,?,128] transpose(1,2)' --extents 1537 --threads 2 --dst-offset 16
  reaxis tune benchmarks/cases/models.txt --budget 5)";

/// A winner that then loses by more than this gives way to what an untuned plan has learned.
constexpr double least_gain = 0.97;

struct TuneArguments {
  CaseSelection cases;
  KernelChoice kernel;
  double budget_seconds = 2;
  std::vector<int64_t> extents;
  int64_t threads = 1;
  int64_t dst_offset_bytes = 0;
  std::string format = "table";
};

void check_extents_suit(std::span<const int64_t> extents, std::span<const measure::Case> cases) {
  if (extents.empty())
    return;
  if (const int64_t least = std::ranges::min(extents); least < 1)
    core::fail(core::Fault::input, "--extents: there is nothing to tune for an extent of ", least);
  int used_count = 0;
  for (const auto &[name, request] : cases) {
    used_count = std::max(used_count, request.symbol_count());
    if (std::ssize(extents) < request.symbol_count())
      core::fail(core::Fault::input, name, ": give --extents a value for each of its ",
                 request.symbol_count(), " '?'");
    if (request.call_stride_count() > 0)
      core::fail(core::Fault::input, name,
                 ": --extents cannot say what the '?' strides are; write them in the request");
  }
  warn_about_spare_extents(extents, used_count);
}

/// Those that the user gave, or else typical ones. Absent if nothing says how to call `request`.
std::optional<std::vector<int64_t>> choose_extents(const TuneArguments &arguments,
                                                   const core::Request &request) {
  const int count = request.symbol_count();
  if (!arguments.extents.empty())
    return std::vector(arguments.extents.begin(), arguments.extents.begin() + count);
  const core::TensorType &input = request.input();
  std::vector<int64_t> typical =
      typical_extents(core::Problem{{{core::element_count(input.shape)}}, input.element.bytes});
  typical.resize(count, 1);
  // A GPU's rivals differ only where rows are aligned.
  for (int64_t &extent : typical)
    extent = arguments.kernel.gpu() ? int64_t(std::bit_floor(uint64_t(extent))) : extent;
  try {
    core::SymbolValues storage;
    request.symbols().evaluate(typical, storage);
  } catch (const core::Error &) {
    return std::nullopt;
  }
  return request.call_stride_count() == 0 ? std::optional(typical) : std::nullopt;
}

struct Search {
  Plan plan;
  int64_t candidates = 0;
};

Search search(const measure::Case &item, Options options) {
  StatusLine status;
  std::map<size_t, int64_t> tried;
  options.on_progress = [&](const Progress &progress) {
    tried[progress.stage] = progress.candidates_tried;
    status.show(core::concat("tuning ", item.name.substr(0, 32), ": ", progress.candidates_tried,
                             " tried, best ", duration_text(progress.best_seconds)));
  };
  Search result{Plan(to_string(item.request), options)};
  for (const auto &[stage, count] : tried)
    result.candidates += count;
  for (const StageInfo &stage : result.plan.stages())
    if (stage.tier == Backend::generic)
      core::fail(core::Fault::unavailable, "cannot tune: ", stage.reason);
  return result;
}

/// A plan carries on from memory when its record cannot be saved, but here that is failure.
void check_recorded(const Plan &plan, const core::Target &target, Backend searched) {
  const runtime::TuningRecords records = cached_tuning_records();
  for (const StageInfo &stage : plan.stages())
    if (!records.find({core::parse_problem(stage.problem), target, core::BackendId(searched)}))
      core::fail(core::Fault::unavailable, "the cache folder '", setting("cache_dir"),
                 "' did not keep the tuning record; it must be writable and private");
}

/// Puts the schedules of `better` in the place of the search's.
void record_instead(const Plan &better, const core::Target &target, Backend searched) {
  for (const StageInfo &stage : better.stages())
    if (stage.tier != Backend::generic)
      replace_tuning_record(
          {core::parse_problem(stage.problem), target, core::BackendId(stage.tier), stage.schedule},
          core::BackendId(searched));
}

/// The search's own times flatter its winner, which was picked for them.
Measurement time_afresh(const core::Request &request, Options options, const core::Target &target,
                        double budget_seconds, measure::Buffers &buffers) {
  options.tuning_seconds = 0;
  Options untuned = options;
  untuned.ignore_tuning = true;
  const MeasurementSettings settings{
      .options = options,
      .target = target,
      .timing = {.budget_seconds = std::min(budget_seconds / 2, 1.0)},
      .time_generic = false,
      .rival = Plan(to_string(request), untuned)};
  buffers.fit(request, options.tuning_extents);
  Measurement measurement = time_calls(request, options.tuning_extents, buffers, settings);
  if (*measurement.rival_seconds >= least_gain * measurement.seconds)
    return measurement;
  record_instead(*settings.rival, target, options.backend);
  return time_calls(request, options.tuning_extents, buffers, settings);
}

void tune(const TuneArguments &arguments) {
  const std::vector<measure::Case> cases = arguments.cases.load();
  Options options = arguments.kernel.options(cases);
  options.tuning_seconds = arguments.budget_seconds;
  options.threads = arguments.threads > 0 ? int(arguments.threads) : os::usable_cpu_count();
  options.tuning_dst_offset_bytes = arguments.dst_offset_bytes;
  check_extents_suit(arguments.extents, cases);
  if (options.backend == Backend::generic)
    core::fail(core::Fault::input, "the generic kernel has no schedule to tune");
  const core::Target target = arguments.kernel.target();
  const std::string folder = setting("cache_dir");
  if (folder.empty())
    core::fail(core::Fault::unavailable, "there is no cache folder to keep tuning records in; "
                                         "set REAXIS_CACHE_DIR");

  Report report(arguments.format, "cases",
                {{"name", "case", Style::text, longest_name(cases)},
                 {"request"},
                 {"candidates", "tried", Style::count},
                 {"default_seconds", "default", Style::duration},
                 {"best_seconds", "best", Style::duration, 7},
                 {"gain", "gain", Style::ratio, 5},
                 {"tier", "tier", Style::text, 6},
                 {"schedule", "schedule"},
                 {"extents"}});
  measure::Buffers buffers(arguments.dst_offset_bytes);
  std::vector<double> gains;
  const size_t failures = for_each_case(cases, [&](const measure::Case &item) {
    const std::optional<std::vector<int64_t>> extents = choose_extents(arguments, item.request);
    options.tuning_extents = extents.value_or(std::vector<int64_t>());
    const auto [plan, candidates] = search(item, options);
    check_recorded(plan, target, options.backend);
    std::vector<Field> row = {
        {"name", item.name}, {"request", to_string(item.request)}, {"candidates", candidates}};
    std::vector<StageInfo> stages = plan.stages();
    if (extents && !stages.empty()) {
      const Measurement fresh =
          time_afresh(item.request, options, target, arguments.budget_seconds, buffers);
      gains.push_back(*fresh.rival_seconds / fresh.seconds);
      row.insert(row.end(), {{"default_seconds", *fresh.rival_seconds},
                             {"best_seconds", fresh.seconds},
                             {"gain", gains.back()}});
      stages = fresh.stages;
    }
    row.insert(row.end(), {{"tier", to_string(stages.empty() ? plan.tier() : stages.back().tier)},
                           {"schedule", schedule_of(stages)},
                           {"extents", core::join(options.tuning_extents)}});
    report.add(row);
  });
  const Cell gain = gains.empty() ? Cell() : measure::geometric_mean(gains);
  report.finish({{"geometric_mean_gain", gain}, {"cache_dir", folder}},
                core::concat("gain over the planner: geometric mean ",
                             table_text(gain, Style::ratio), "\nrecords are in ", folder));
  fail_if_any(failures, cases.size());
}

} // namespace

void add_tune(Command &program) {
  Command command = program.subcommand("tune", "Search for faster schedules", tune_details);
  TuneArguments &arguments = command.runs(tune);
  arguments.cases.add_with_random_to(command);
  arguments.kernel.add_backend_to(command);
  arguments.kernel.add_device_to(command);
  command.option("--budget", "SECONDS", &arguments.budget_seconds, "The time for each case")
      .within(0.001, 86400);
  command.option("--extents", "A,B", &arguments.extents,
                 "The value of each '?' to tune for, in order");
  add_threads(command, arguments.threads);
  command
      .option("--dst-offset", "BYTES", &arguments.dst_offset_bytes,
              "Start the destination this far past a cache line")
      .within(0, 4095);
  add_format(command, arguments.format);
}

} // namespace reaxis::cli

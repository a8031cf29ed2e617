// reaxis tune: search for faster schedules, and record them for later plans.

#include "runtime/core/support/error.h"
#include "tools/measure/timing.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/cached_choices.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"
#include "tools/reaxis/suite.h"

#include <iostream>
#include <map>
#include <unistd.h>

namespace reaxis::cli {
namespace {

using Style = Column::Style;

constexpr const char *tune_details = R"(Each candidate's output is checked.
The best schedule goes into a tuning record in the cache folder, and later plans on
this kind of machine follow it. 'reaxis cache list' shows the records.

Examples:
  reaxis tune 'bf16[14336,4096] transpose()'
  reaxis tune benchmarks/cases/models.txt --budget 5)";

struct TuneArguments {
  CaseSelection cases;
  KernelChoice kernel;
  double budget_seconds = 2;
  std::string format = "table";
};

/// One line that keeps changing on a terminal. A log gets a line a second instead.
class StatusLine {
public:
  ~StatusLine() { std::cerr << (is_terminal_ ? erase_line : ""); }

  void show(const std::string &text) {
    if (is_terminal_) {
      std::cerr << erase_line << text;
    } else if (!since_shown_ || since_shown_->seconds() >= 1) {
      std::cerr << text << '\n';
      since_shown_.emplace();
    }
  }

private:
  static constexpr const char *erase_line = "\r\x1b[K";
  bool is_terminal_ = isatty(STDERR_FILENO);
  std::optional<measure::Stopwatch> since_shown_;
};

struct Tuned {
  Plan plan;
  Progress total; ///< The last report of each stage, added up.
};

Tuned search(const measure::Case &item, Options options) {
  StatusLine status;
  std::map<size_t, Progress> latest;
  options.on_progress = [&](const Progress &progress) {
    latest[progress.stage] = progress;
    status.show(core::concat("tuning ", item.name.substr(0, 32), ": ", progress.candidates_tried,
                             " tried, best ", duration_text(progress.best_seconds)));
  };
  Tuned tuned{Plan(to_string(item.request), options), {}};
  for (const auto &[stage, progress] : latest) {
    tuned.total.candidates_tried += progress.candidates_tried;
    tuned.total.default_seconds += progress.default_seconds;
    tuned.total.best_seconds += progress.best_seconds;
  }
  for (const StageInfo &stage : tuned.plan.stages())
    if (stage.tier == Backend::generic)
      core::fail(core::Fault::unavailable, "cannot tune: ", stage.reason);
  return tuned;
}

/// A plan carries on from memory when its record cannot be saved, but here that is failure.
void check_recorded(const Plan &plan, const core::Target &target, Backend searched) {
  const runtime::TuningRecords records = cached_tuning_records();
  for (const StageInfo &stage : plan.stages())
    if (!records.find({core::parse_problem(stage.problem), target, core::BackendId(searched)}))
      core::fail(core::Fault::unavailable, "the cache folder '", setting("cache_dir"),
                 "' did not keep the tuning record; it must be writable and private");
}

void tune(const TuneArguments &arguments) {
  const std::vector<measure::Case> cases = arguments.cases.load();
  Options options = arguments.kernel.options(cases);
  options.tuning_seconds = arguments.budget_seconds;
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
                 {"schedule", "schedule"}});
  std::vector<double> gains;
  const size_t failures = for_each_case(cases, [&](const measure::Case &item) {
    const auto [plan, total] = search(item, options);
    gains.push_back(total.best_seconds > 0 ? total.default_seconds / total.best_seconds : 1);
    report.add({{"name", item.name},
                {"request", to_string(item.request)},
                {"candidates", total.candidates_tried},
                {"default_seconds", total.default_seconds},
                {"best_seconds", total.best_seconds},
                {"gain", gains.back()},
                {"tier", to_string(plan.tier())},
                {"schedule", schedule_of(plan.stages())}});
    check_recorded(plan, target, options.backend);
  });
  const double gain = gains.empty() ? 1 : measure::geometric_mean(gains);
  report.finish({{"geometric_mean_gain", gain}, {"cache_dir", folder}},
                core::concat("gain over the planner: geometric mean ", ratio_text(gain),
                             "\nrecords are in ", folder));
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
  add_format(command, arguments.format);
}

} // namespace reaxis::cli

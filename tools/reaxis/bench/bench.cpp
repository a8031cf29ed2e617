// reaxis bench: the speed of each case as a fraction of a copy's.

#include "runtime/core/support/error.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/bench/compare.h"
#include "tools/reaxis/bench/conditions.h"
#include "tools/reaxis/bench/measurement.h"
#include "tools/reaxis/files/output_file.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"
#include "tools/reaxis/suite.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;
using Style = Column::Style;

constexpr const char *bench_details =
    R"(Plans learn first, every output is checked, and times are medians. Columns:
  GB/s        bytes read plus bytes written, over the time
  of copy     the time of the fastest copy of as many bytes, over the time
  of aligned  with --dst-offset, the time without it, over the time
  gain        the time of the generic kernel, over the time
  compile     by a warm compiler, whether or not the kernel was cached
  break even  the calls after which the gain has repaid the compile

--extents, --threads, --backend, --dst-offset and --cache take lists, and every combination
is timed. Numbers may be ranges, with both ends: 1..4, 64..256:+64, 64..4096:x2. In --extents
a comma separates the '?', so a list for one has slashes: 100/500/1000.

Examples:
  reaxis bench 'f32[1024,1024] transpose()'
  reaxis bench 'f32[?,256] transpose()' --extents 64..4096:x2 --threads 1,2 --chart sweep.svg
  reaxis bench benchmarks/cases/models.txt --threads 2 --min-size 4 --format csv
  reaxis bench --compare old.json new.json)";

struct BenchArguments {
  CaseSelection cases;
  KernelChoice kernel;
  Sweep sweep;
  std::string format = "table";
  std::string chart, compared;
  double min_mebibytes = 0;
  double seconds = measure::TimingOptions().budget_seconds;
  bool skip_generic = false;
  bool in_place = false;
};

std::vector<CaseRun> list_runs(const BenchArguments &arguments,
                               std::span<const measure::Case> cases) {
  const std::vector<std::string> given = arguments.sweep.extent_items();
  std::vector<CaseRun> runs;
  size_t used_count = 0;
  for (const measure::Case &item : cases) {
    const size_t count = item.request.symbol_count();
    used_count = std::max(used_count, count);
    if (given.size() < count)
      fail(Fault::input, item.name, ": give --extents a value for each of its ", count, " '?'");
    for (const Point &point : arguments.sweep.list_points(count)) {
      core::SymbolValues storage;
      const core::TensorType &output = item.request.output();
      const int64_t bytes = core::Layout({output.element, output.shape},
                                         item.request.symbols().evaluate(point.extents, storage))
                                .total_bytes();
      if (bytes == 0)
        fail(Fault::input, item.name, ": the tensor is empty, so there is nothing to time");
      if (double(bytes) >= arguments.min_mebibytes * (1 << 20))
        runs.push_back({item, point, bytes});
    }
  }
  if (runs.empty())
    fail(Fault::input, "--min-size: no case has ", arguments.min_mebibytes, " MiB");
  if (given.size() > used_count)
    warn("--extents has more values than are asked for; " +
         core::join(std::span(given).subspan(used_count), ",", std::identity()) +
         " will not be used" +
         (used_count > 0 ? ". To sweep one '?', write a range or A/B/C" : ""));
  return runs;
}

std::vector<Column> columns_for(std::span<const measure::Case> cases, const Conditions &conditions,
                                bool has_offset, bool is_table) {
  std::vector<Column> columns = {{"name", "case", Style::text, longest_name(cases)},
                                 {"request"},
                                 {"bytes", "size", Style::size, 8},
                                 {"tier", "tier", Style::text, 7},
                                 {"seconds", "time", Style::duration, 7},
                                 {"gb_per_second", "GB/s", Style::ratio, 6},
                                 {"of_copy", "of copy", Style::ratio},
                                 {"gain_over_generic", "gain", Style::ratio, 5},
                                 {"compile_seconds", "compile", Style::duration},
                                 {"calls_to_break_even", "break even", Style::count},
                                 {"copy_seconds"},
                                 {"generic_seconds"},
                                 {"disk_hit_seconds"},
                                 {"code_bytes"},
                                 {"schedule"},
                                 {"of_aligned", has_offset ? "of aligned" : "", Style::ratio},
                                 {"spread"}};
  // A program may read the columns of CSV by their places, so it only gains them at its end.
  columns.insert(is_table ? columns.begin() + 1 : columns.end(), conditions.columns().begin(),
                 conditions.columns().end());
  return columns;
}

Cell cell(std::optional<double> value) { return value ? Cell(*value) : Cell(); }

std::vector<Field> row_for(const CaseRun &run, int64_t traffic_bytes,
                           const Measurement &measurement) {
  int64_t code_bytes = 0;
  for (const StageInfo &stage : measurement.stages)
    code_bytes += stage.code_bytes;
  std::vector<Field> row = {{"name", run.item.name},
                            {"request", to_string(run.item.request)},
                            {"bytes", run.output_bytes},
                            {"tier", to_string(measurement.tier)},
                            {"seconds", measurement.seconds},
                            {"gb_per_second", traffic_bytes / measurement.seconds / 1e9},
                            {"of_copy", measurement.copy_seconds / measurement.seconds},
                            {"compile_seconds", cell(measurement.compile_seconds)},
                            {"copy_seconds", measurement.copy_seconds},
                            {"generic_seconds", cell(measurement.generic_seconds)},
                            {"disk_hit_seconds", cell(measurement.disk_hit_seconds)},
                            {"code_bytes", code_bytes},
                            {"schedule", schedule_of(measurement.stages)},
                            {"spread", measurement.spread}};
  std::ranges::move(run.point.fields(), std::back_inserter(row));
  if (measurement.aligned_seconds)
    row.push_back({"of_aligned", *measurement.aligned_seconds / measurement.seconds});
  if (measurement.generic_seconds) {
    row.push_back({"gain_over_generic", *measurement.generic_seconds / measurement.seconds});
    if (const double saved_seconds = *measurement.generic_seconds - measurement.seconds;
        saved_seconds > 0)
      row.push_back({"calls_to_break_even",
                     int64_t(std::ceil(*measurement.compile_seconds / saved_seconds))});
  }
  return row;
}

class Summary {
public:
  void add(const std::string &name, const Measurement &measurement) {
    names_.push_back(name);
    of_copy_.push_back(measurement.copy_seconds / measurement.seconds);
    if (measurement.aligned_seconds)
      of_aligned_.push_back(*measurement.aligned_seconds / measurement.seconds);
    if (measurement.generic_seconds)
      gains_.push_back(*measurement.generic_seconds / measurement.seconds);
    if (measurement.compile_seconds)
      compile_seconds_.push_back(*measurement.compile_seconds);
  }

  /// `fields` holds the conditions of the run.
  void finish(Report &report, std::vector<Field> fields) const {
    std::ostringstream text;
    auto note = [&](const char *key, const char *label, double value, auto print) {
      fields.push_back({key, value});
      text << label << print(value);
    };
    text << "cases timed and checked: " << names_.size();
    if (!of_copy_.empty()) {
      const size_t worst = std::ranges::min_element(of_copy_) - of_copy_.begin();
      note("geometric_mean_of_copy", "\nof copy: geometric mean ",
           measure::geometric_mean(of_copy_), ratio_text);
      note("worst_of_copy", ", worst ", of_copy_[worst], ratio_text);
      fields.push_back({"worst_case", names_[worst]});
      text << " (" << names_[worst] << ")";
    }
    if (!of_aligned_.empty()) {
      note("geometric_mean_of_aligned", "\nof aligned: geometric mean ",
           measure::geometric_mean(of_aligned_), ratio_text);
      note("worst_of_aligned", ", worst ", std::ranges::min(of_aligned_), ratio_text);
    }
    if (!gains_.empty()) {
      note("geometric_mean_gain", "\ngain over generic: geometric mean ",
           measure::geometric_mean(gains_), ratio_text);
      note("worst_gain", ", worst ", std::ranges::min(gains_), ratio_text);
    }
    if (!compile_seconds_.empty()) {
      note("median_compile_seconds", "\ncompile: median ", measure::median(compile_seconds_),
           duration_text);
      note("worst_compile_seconds", ", worst ", std::ranges::max(compile_seconds_), duration_text);
    }
    report.finish(fields, text.str());
  }

private:
  std::vector<std::string> names_;
  std::vector<double> of_copy_, of_aligned_, gains_, compile_seconds_;
};

/// For each back end of the sweep.
std::map<std::string, Options> list_options(const BenchArguments &arguments,
                                            std::span<const measure::Case> cases,
                                            std::span<const CaseRun> runs) {
  std::map<std::string, Options> options;
  for (const CaseRun &run : runs)
    options[run.point.backend];
  if (arguments.skip_generic && options.size() == 1 && options.contains("generic"))
    warn("--no-generic has no effect with --backend generic");
  KernelChoice kernel = arguments.kernel;
  kernel.backend = options.size() == 1 ? options.begin()->first : "auto";
  const Options common = kernel.options(cases);
  for (auto &[backend, each] : options) {
    each = common;
    each.backend = Backend(core::parse_backend(backend));
    each.one_buffer = arguments.in_place;
    if (options.size() > 1 && each.backend == Backend::generic)
      each.schedule.clear();
  }
  return options;
}

/// So that a slip shows before the sweep, and not after it.
void check_chart_path(const std::filesystem::path &path) {
  if (is_standard_output(path))
    fail(Fault::input, "--chart needs a file, since the results take standard output");
  if (path.has_extension() && core::lower_case(path.extension().string()) != ".svg")
    fail(Fault::input, "--chart draws SVG, so name its file .svg");
  if (std::error_code ignored; !std::filesystem::is_directory(path.parent_path() / ".", ignored))
    fail(Fault::input, "--chart: there is no folder ", path.parent_path().string());
}

void time_cases(const BenchArguments &arguments) {
  const std::vector<measure::Case> cases = arguments.cases.load();
  const std::vector<CaseRun> runs = list_runs(arguments, cases);
  const Conditions conditions(runs);
  const core::Target target = arguments.kernel.target();
  const std::map<std::string, Options> options = list_options(arguments, cases, runs);
  if (!arguments.chart.empty())
    check_chart_path(arguments.chart);

  const bool has_offset =
      std::ranges::any_of(runs, [](const CaseRun &run) { return run.point.dst_offset_bytes != 0; });
  Report report(arguments.format, "cases",
                columns_for(cases, conditions, has_offset, arguments.format == "table"));
  std::vector<measure::Case> labelled;
  labelled.reserve(runs.size());
  for (const CaseRun &run : runs)
    labelled.push_back({conditions.label(run), run.item.request});
  Summary summary;
  std::vector<ChartPoint> chart;
  measure::Buffers buffers;
  const size_t failures = for_each_case(labelled, [&](const measure::Case &item) {
    const CaseRun &run = runs[&item - labelled.data()];
    MeasurementSettings settings{.options = options.at(run.point.backend),
                                 .target = target,
                                 .timing = {.budget_seconds = arguments.seconds},
                                 .time_generic = !arguments.skip_generic};
    settings.options.threads = int(run.point.threads);
    if (run.point.cache == "cold")
      settings.timing.make_cold = [&] { buffers.evict(); };
    buffers.set_dst_offset(run.point.dst_offset_bytes);
    buffers.fit(item.request, run.point.extents);
    const Measurement measurement =
        take_measurement(item.request, run.point.extents, buffers, settings);
    warn_if_not_followed(settings.options, measurement.stages);
    report.add(row_for(run, buffers.traffic_bytes(), measurement));
    summary.add(item.name, measurement);
    chart.push_back(conditions.place_in_chart(run, measurement.copy_seconds / measurement.seconds));
  });
  std::vector<Field> fields = conditions.shared(runs.front());
  fields.insert(fields.begin(), {"target", to_string(target)});
  fields.push_back({"device", arguments.kernel.gpu() ? arguments.kernel.gpu()->name() : "cpu"});
  summary.finish(report, fields);
  if (!arguments.chart.empty() && !chart.empty())
    write_outputs({{arguments.chart, {draw_chart(to_string(target), chart)}}});
  fail_if_any(failures, runs.size());
}

void bench(const BenchArguments &arguments) {
  if (arguments.compared.empty())
    return time_cases(arguments);
  if (arguments.cases.source.empty())
    fail(Fault::input, "--compare takes two files: --compare OLD.json NEW.json");
  compare_results(arguments.compared, arguments.cases.source, arguments.format);
}

} // namespace

void add_bench(Command &program) {
  Command command = program.subcommand("bench", "Time requests beside a copy", bench_details);
  BenchArguments &arguments = command.runs(bench);
  arguments.cases.add_with_random_to(command);
  command.option("--min-size", "MIB", &arguments.min_mebibytes, "Keep the cases at least this big")
      .within(0, 1e9);
  arguments.sweep.add_to(command);
  arguments.kernel.add_schedule_to(command);
  arguments.kernel.add_device_to(command);
  command.option("--time", "SECONDS", &arguments.seconds, "Time each case for about this long")
      .within(0.001, 3600);
  command.flag("--in-place", arguments.in_place, "Rearrange one buffer, beside a copy between two");
  command.flag("--no-generic", arguments.skip_generic, "Do not time the generic kernel");
  command.option("--chart", "FILE.svg", &arguments.chart, "Also draw the fractions of a copy");
  command.stands_alone(command.option("--compare", "OLD.json", &arguments.compared,
                                      "Time nothing, but compare this result with the FILE given"));
  add_format(command, arguments.format);
}

} // namespace reaxis::cli

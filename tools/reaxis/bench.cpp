// reaxis bench: the speed of each case as a fraction of a copy's.

#include "runtime/core/support/error.h"
#include "runtime/os/cpus.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/measurement.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"
#include "tools/reaxis/suite.h"

#include <algorithm>
#include <cmath>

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

Examples:
  reaxis bench 'f32[1024,1024] transpose()'
  reaxis bench 'bf16[1,8,?,128] transpose(-1,-2)' --extents 1537
  reaxis bench benchmarks/cases/models.txt --threads 2 --min-size 4 --format csv)";

struct BenchArguments {
  CaseSelection cases;
  KernelChoice kernel;
  std::string format = "table";
  int64_t threads = 1;
  int64_t dst_offset_bytes = 0;
  std::string cache = "hot";
  std::vector<int64_t> extents;
  double min_mebibytes = 0;
  double seconds = measure::TimingOptions().budget_seconds;
  bool skip_generic = false;
  bool in_place = false;

  std::span<const int64_t> extents_of(const measure::Case &item) const {
    const size_t count = item.request.symbol_count();
    if (extents.size() < count)
      fail(Fault::input, item.name, ": give --extents a value for each of its ", count, " '?'");
    return std::span(extents).first(count);
  }

  int64_t output_bytes(const measure::Case &item) const {
    core::SymbolValues storage;
    const core::TensorType &output = item.request.output();
    return core::Layout({output.element, output.shape},
                        item.request.symbols().evaluate(extents_of(item), storage))
        .total_bytes();
  }
};

std::vector<measure::Case> cases_to_time(const BenchArguments &arguments) {
  std::vector<measure::Case> cases = arguments.cases.load();
  std::erase_if(cases, [&](const measure::Case &item) {
    const int64_t bytes = arguments.output_bytes(item);
    if (bytes == 0)
      fail(Fault::input, item.name, ": the tensor is empty, so there is nothing to time");
    return bytes < arguments.min_mebibytes * (1 << 20);
  });
  if (cases.empty())
    fail(Fault::input, "--min-size: no case has ", arguments.min_mebibytes, " MiB");
  size_t extent_count = 0;
  for (const measure::Case &item : cases)
    extent_count = std::max(extent_count, arguments.extents_of(item).size());
  warn_about_spare_extents(arguments.extents, extent_count);
  return cases;
}

std::vector<Column> columns_for(std::span<const measure::Case> cases, bool has_offset) {
  return {{"name", "case", Style::text, longest_name(cases)},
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
          {"of_aligned", has_offset ? "of aligned" : "", Style::ratio}};
}

Cell cell(std::optional<double> value) { return value ? Cell(*value) : Cell(); }

std::vector<Field> row_for(const measure::Case &item, int64_t output_bytes, int64_t traffic_bytes,
                           const Measurement &measurement) {
  int64_t code_bytes = 0;
  for (const StageInfo &stage : measurement.stages)
    code_bytes += stage.code_bytes;
  std::vector<Field> row = {{"name", item.name},
                            {"request", to_string(item.request)},
                            {"bytes", output_bytes},
                            {"tier", to_string(measurement.tier)},
                            {"seconds", measurement.seconds},
                            {"gb_per_second", traffic_bytes / measurement.seconds / 1e9},
                            {"of_copy", measurement.copy_seconds / measurement.seconds},
                            {"compile_seconds", cell(measurement.compile_seconds)},
                            {"copy_seconds", measurement.copy_seconds},
                            {"generic_seconds", cell(measurement.generic_seconds)},
                            {"disk_hit_seconds", cell(measurement.disk_hit_seconds)},
                            {"code_bytes", code_bytes},
                            {"schedule", schedule_of(measurement.stages)}};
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

void bench(const BenchArguments &arguments) {
  const std::vector<measure::Case> cases = cases_to_time(arguments);
  const core::Target target = arguments.kernel.target();
  measure::Buffers buffers(arguments.dst_offset_bytes);
  MeasurementSettings settings{.options = arguments.kernel.options(cases),
                               .target = target,
                               .timing = {.budget_seconds = arguments.seconds},
                               .time_generic = !arguments.skip_generic};
  settings.options.threads = arguments.threads > 0 ? arguments.threads : os::usable_cpu_count();
  settings.options.one_buffer = arguments.in_place;
  if (arguments.skip_generic && settings.options.backend == Backend::generic)
    warn("--no-generic has no effect with --backend generic");
  if (arguments.cache == "cold")
    settings.timing.make_cold = [&] { buffers.evict(); };

  Report report(arguments.format, "cases", columns_for(cases, arguments.dst_offset_bytes != 0));
  Summary summary;
  const size_t failures = for_each_case(cases, [&](const measure::Case &item) {
    const std::span<const int64_t> extents = arguments.extents_of(item);
    buffers.fit(item.request, extents);
    const Measurement measurement = take_measurement(item.request, extents, buffers, settings);
    warn_if_not_followed(settings.options, measurement.stages);
    report.add(row_for(item, arguments.output_bytes(item), buffers.traffic_bytes(), measurement));
    summary.add(item.name, measurement);
  });
  summary.finish(report,
                 {{"target", to_string(target)},
                  {"threads", int64_t{settings.options.threads}},
                  {"dst_offset_bytes", arguments.dst_offset_bytes},
                  {"cache", arguments.cache},
                  {"device", arguments.kernel.gpu() ? arguments.kernel.gpu()->name() : "cpu"}});
  fail_if_any(failures, cases.size());
}

} // namespace

void add_bench(Command &program) {
  Command command = program.subcommand("bench", "Time requests beside a copy", bench_details);
  BenchArguments &arguments = command.runs(bench);
  arguments.cases.add_with_random_to(command);
  command.option("--min-size", "MIB", &arguments.min_mebibytes, "Keep the cases at least this big")
      .within(0, 1e9);
  command.option("--extents", "A,B", &arguments.extents, "The value of each '?', in order");
  arguments.kernel.add_to(command);
  arguments.kernel.add_device_to(command);
  add_threads(command, arguments.threads);
  command
      .option("--dst-offset", "BYTES", &arguments.dst_offset_bytes,
              "Start the destination this far past a cache line")
      .within(0, 4095);
  command.option("--cache", "C", &arguments.cache, "How each call finds the caches")
      .one_of({"hot", "cold"});
  command.option("--time", "SECONDS", &arguments.seconds, "Time each case for about this long")
      .within(0.001, 3600);
  command.flag("--in-place", arguments.in_place, "Rearrange one buffer, beside a copy between two");
  command.flag("--no-generic", arguments.skip_generic, "Do not time the generic kernel");
  add_format(command, arguments.format);
}

} // namespace reaxis::cli

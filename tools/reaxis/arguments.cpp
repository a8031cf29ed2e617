#include "tools/reaxis/arguments.h"

#include "benchmarks/measure/random_cases.h"
#include "runtime/core/error.h"
#include "runtime/core/lines.h"
#include "runtime/core/scanner.h"

#include <fnmatch.h>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

} // namespace

void Direction::add_to(Command &command) {
  const Argument undo = command.flag("--inverse", inverse, "Undo the request");
  command.flag("--adjoint", adjoint, "Take the gradient of the request").excludes(undo);
}

core::Request Direction::apply(const core::Request &forward) const {
  return inverse ? core::inverse(forward) : adjoint ? core::adjoint(forward) : forward;
}

void KernelChoice::add_backend_to(Command &command) {
  command.option("--backend", "B", &backend, "What makes the kernel")
      .one_of({"auto", "mlir", "halide", "generic"});
}

void KernelChoice::add_to(Command &command) {
  add_backend_to(command);
  command.option("--schedule", "TEXT|FILE", &schedule,
                 "Follow this schedule, as 'explain --stage schedule' prints it");
  command.flag("--ignore-tuning", ignore_tuning,
               "Use the planner's schedule even where there is a tuning record");
}

Options KernelChoice::options() const {
  Options options{.backend = Backend(core::parse_backend(backend)), .ignore_tuning = ignore_tuning};
  if (schedule.empty())
    return options;
  std::error_code ignored;
  const bool is_file =
      std::filesystem::exists(schedule, ignored) || schedule.find('(') == std::string::npos;
  options.schedule = is_file ? measure::read_input_file(schedule) : schedule;
  if (core::content_lines(options.schedule, schedule).empty())
    fail(Fault::input, "--schedule: '", schedule, "' holds no schedule");
  return options;
}

Argument CaseSelection::add_source_to(Command &command) {
  const Argument named = command.option("cases", "REQUEST|FILE", &source,
                                        "A request, or a file with a name and a request a line");
  command.option("--filter", "PATTERN", &filter,
                 "Keep the cases whose name holds this, which may have * and ? in it");
  direction.add_to(command);
  return named;
}

void CaseSelection::add_to(Command &command) { add_source_to(command).required(); }

void CaseSelection::add_with_random_to(Command &command) {
  const Argument named = add_source_to(command);
  command.option("--random", "N", &random_count, "Use N random permutes of 64 KiB to 64 MiB")
      .within(1, 100'000)
      .excludes(named);
  command.option("--seed", "S", &seed, "The seed for --random");
}

std::vector<measure::Case> CaseSelection::load() const {
  if (source.empty() && random_count == 0)
    fail(Fault::input, "give a request, a case file or --random");
  std::vector<measure::Case> cases =
      random_count > 0 ? measure::random_cases(random_count, seed) : measure::cases_from(source);

  const std::string pattern = "*" + filter + "*";
  std::erase_if(cases, [&](const measure::Case &item) {
    return fnmatch(pattern.c_str(), item.name.c_str(), 0) != 0;
  });
  if (cases.empty())
    fail(Fault::input, "--filter: no case's name holds ", core::quote(filter));

  for (measure::Case &item : cases) {
    try {
      item.request = direction.apply(item.request);
    } catch (const core::Error &error) {
      fail(error.fault(), item.name, ": ", error.what());
    }
  }
  return cases;
}

void add_threads(Command &command, int64_t &threads) {
  command.option("--threads", "N", &threads, "The most threads to use; 0 for every usable CPU")
      .within(0, 1024);
}

void add_format(Command &command, std::string &format) {
  command.option("--format", "F", &format, "How to print").one_of({"table", "json", "csv"});
}

void add_target(Command &command, std::string &target) {
  command.option("--target", "T", &target,
                 "host, x86-64, x86-64-v2, x86-64-v3, x86-64-v4 or aarch64");
}

core::Target target_named(const std::string &text) {
  return core::lower_case(text) == "host" ? configured_target() : core::parse_target(text);
}

core::Target configured_target() {
  // The library passes over a bad value with a warning. A command must not then make kernels or
  // records for another target than was meant.
  if (const char *given = std::getenv("REAXIS_TARGET"); given && *given) {
    try {
      set_setting("target", given);
    } catch (const Error &error) {
      fail(Fault::input, "REAXIS_TARGET: ", error.what());
    }
  }
  return core::parse_target(setting("target"));
}

std::string to_string(Backend backend) { return core::to_string(core::Backend(backend)); }

} // namespace reaxis::cli

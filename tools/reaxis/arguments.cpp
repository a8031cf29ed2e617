#include "tools/reaxis/arguments.h"

#include "runtime/core/kernel/stage_schedules.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/input_file.h"
#include "tools/measure/random_cases.h"

#include <algorithm>
#include <fnmatch.h>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr size_t max_schedule_mebibytes = 1;

bool is_empty(const measure::Case &item) { return core::normalise(item.request).stages.empty(); }

/// The library knows a schedule only as text, so it could not say which file is at fault.
void check_suits_a_case(std::string_view schedule, const std::string &file_name,
                        std::span<const measure::Case> cases, const core::Target &target) {
  std::string first_objection;
  for (const measure::Case &item : cases) {
    std::vector<core::Problem> problems;
    for (const core::Stage &stage : core::normalise(item.request).stages)
      problems.push_back(stage.problem);
    if (problems.empty())
      continue;
    try {
      core::split_schedules(schedule, problems, target);
      return;
    } catch (const core::Error &error) {
      if (first_objection.empty())
        first_objection = error.what();
    }
  }
  if (!first_objection.empty())
    fail(Fault::input, file_name, ": ", first_objection);
}

} // namespace

void Direction::add_to(Command &command) {
  const Argument undo = command.flag("--inverse", inverse, "Undo the request");
  command.flag("--adjoint", adjoint, "Take the gradient of the request").excludes(undo);
}

core::Request Direction::apply(const core::Request &forward) const {
  return inverse ? core::inverse(forward) : adjoint ? core::adjoint(forward) : forward;
}

void KernelChoice::add_backend_to(Command &command) {
  backend_argument = command.option("--backend", "B", &backend, "What makes the kernel")
                         .one_of({"auto", "mlir", "halide", "generic"});
}

void KernelChoice::add_to(Command &command) {
  add_backend_to(command);
  add_schedule_to(command);
}

void KernelChoice::add_schedule_to(Command &command) {
  schedule_argument =
      command.option("--schedule", "TEXT|FILE", &schedule,
                     "Follow this schedule, as 'explain --stage schedule' prints it");
  ignore_tuning_argument =
      command.flag("--ignore-tuning", ignore_tuning,
                   "Use the planner's schedule even where there is a tuning record");
}

void KernelChoice::add_device_to(Command &command) {
  command.option("--device", "D", &device, "Where to run: cpu, cuda or cuda:N");
}

const cuda::Device *KernelChoice::gpu() const {
  core::Scanner scanner(device, "--device");
  const bool is_gpu = scanner.accept_word("cuda");
  if (!is_gpu && !scanner.accept_word("cpu"))
    scanner.expected("cpu, cuda or cuda:N");
  const int64_t index = is_gpu && scanner.accept(':') ? scanner.integer() : 0;
  scanner.expect_end();
  return is_gpu ? &cuda::Device::get(int(std::clamp<int64_t>(index, -1, INT32_MAX))) : nullptr;
}

core::Target KernelChoice::target() const { return gpu() ? gpu()->target() : configured_target(); }

Options KernelChoice::options(std::span<const measure::Case> cases,
                              const std::optional<core::Target> &target) const {
  Options options{.backend = Backend(core::parse_backend(backend)), .ignore_tuning = ignore_tuning};
  if (const cuda::Device *chosen = gpu()) {
    options.device = Device::cuda;
    options.device_index = chosen->index();
  }
  if (!schedule.empty())
    ignore_tuning_argument.warn_unused("with --schedule");
  else if (options.backend == Backend::generic)
    ignore_tuning_argument.warn_unused("with --backend generic");
  if (schedule.empty())
    return options;

  options.schedule = schedule;
  std::error_code ignored;
  if (std::filesystem::exists(schedule, ignored) || schedule.find('(') == std::string::npos) {
    measure::InputFile file(schedule);
    options.schedule = file.text("a schedule", max_schedule_mebibytes);
    if (!core::content_lines(options.schedule, file.name()).empty())
      check_suits_a_case(options.schedule, file.name(), cases,
                         target.value_or(gpu() ? gpu()->target() : core::Target()));
  }
  if (core::content_lines(options.schedule, schedule).empty())
    fail(Fault::input, "--schedule: '", schedule, "' holds no schedule");
  if (std::ranges::all_of(cases, is_empty))
    schedule_argument.warn_unused("on an empty tensor");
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
  seed_argument_ = command.option("--seed", "S", &seed, "The seed for --random");
}

std::vector<measure::Case> CaseSelection::load() const {
  if (source.empty() && random_count == 0)
    fail(Fault::input, "give a request, a case file or --random");
  if (random_count == 0)
    seed_argument_.warn_unused("without --random");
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

Argument add_target(Command &command, std::string &target) {
  return command.option("--target", "T", &target,
                        "host, x86-64, x86-64-v2, x86-64-v3, x86-64-v4[+avx512vbmi] or aarch64; "
                        "or for a GPU sm_75, sm_80 or sm_90");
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

void warn_if_not_followed(const Options &options, std::span<const StageInfo> stages) {
  const auto generic = std::ranges::find(stages, Backend::generic, &StageInfo::tier);
  if (!options.schedule.empty() && generic != stages.end())
    warn("--schedule has no effect on the generic kernel, which runs instead: " + generic->reason);
}

void warn_about_spare_extents(std::span<const int64_t> extents, size_t used_count) {
  if (extents.size() > used_count)
    warn("--extents has more values than are asked for; " +
         core::join(extents.subspan(used_count)) + " will not be used");
}

std::string to_string(Backend backend) { return core::to_string(core::BackendId(backend)); }

} // namespace reaxis::cli

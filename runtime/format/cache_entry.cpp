#include "runtime/format/cache_entry.h"

#include "runtime/core/kernel/stage_schedules.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "runtime/format/hash.h"
#include "runtime/format/record.h"

namespace reaxis::runtime {
namespace {

using core::Fault;

constexpr std::string_view kernel_title = "reaxis kernel 1";
constexpr std::string_view tuning_title = "reaxis tuning record 1";
constexpr size_t digest_size = 32;

Record titled(std::string_view title, const core::KernelSpec &spec) {
  Record record{std::string(title)};
  add_spec(record, spec);
  return record;
}

Record parse_titled(std::string_view title, std::string_view bytes) {
  Record record = parse_record(bytes);
  if (record.title != title)
    core::fail(Fault::input, "it does not start with '", title, "'");
  return record;
}

Record kernel_key(const core::KernelSpec &spec, const std::string &build_id) {
  Record record = titled(kernel_title, spec);
  record.fields.emplace_back("abi", std::to_string(core::kernel_abi_version));
  record.fields.emplace_back("build", build_id);
  return record;
}

Lesson parse_lesson(std::string_view text, const core::Kernel &kernel) {
  core::Scanner scanner(text, "lesson");
  const Lesson lesson{Situation::of_code(uint32_t(scanner.integer())), scanner.integer(),
                      scanner.integer()};
  if (lesson.choice < 0 ||
      (lesson.choice > std::ssize(kernel.alternatives) && lesson.choice != generic_choice) ||
      lesson.situation.traffic_log2 > 62 || lesson.situation.threads_log2 > 30)
    core::fail(Fault::input, "a lesson is out of range");
  return lesson;
}

} // namespace

std::string kernel_file_name(const core::KernelSpec &spec) {
  return digest(to_string(kernel_key(spec, compiler_build_id()))).append(kernel_extension);
}

std::string encode_kernel_entry(const KernelEntry &entry) {
  Record record = kernel_key(entry.spec, entry.build_id);
  add_kernel(record, entry.kernel);
  for (const Lesson &lesson : entry.lessons)
    record.fields.emplace_back("lesson", core::concat(lesson.situation.code(), ' ', lesson.choice,
                                                      ' ', lesson.nanoseconds_per_gib));
  const std::string bytes = to_string(record);
  return bytes + digest(bytes);
}

KernelEntry decode_kernel_entry(std::string_view bytes) {
  const std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), digest_size));
  if (bytes.substr(body.size()) != digest(body))
    core::fail(Fault::input, "its checksum does not match");
  const Record record = parse_titled(kernel_title, body);
  if (record.number("abi") != core::kernel_abi_version)
    core::fail(Fault::input, "it is for another kernel ABI");
  KernelEntry entry{read_spec(record), record.text("build"), read_kernel(record)};
  for (const std::string &text : record.texts("lesson"))
    entry.lessons.push_back(parse_lesson(text, entry.kernel));
  return entry;
}

std::string tuning_file_name(const core::Problem &problem, const core::Target &target,
                             core::BackendId searched) {
  return digest(to_string(problem) + '\n' + tuning_key(target) + '\n' + to_string(searched))
      .append(tuning_extension);
}

std::string encode_tuning_record(core::KernelSpec winner) {
  winner.target = core::parse_target(tuning_key(winner.target));
  return to_string(titled(tuning_title, winner));
}

core::KernelSpec decode_tuning_record(std::string_view bytes) {
  core::KernelSpec winner = read_spec(parse_titled(tuning_title, bytes));
  if (std::ranges::count(core::compiling_backends, winner.backend) == 0)
    core::fail(Fault::input, "it names no compiling back end");
  core::check_schedule(winner.schedule, winner.problem, winner.target);
  return winner;
}

std::optional<core::KernelSpec> TuningRecords::read(const core::KernelSpec &wanted,
                                                    core::BackendId searched) const {
  const std::string name = tuning_file_name(wanted.problem, wanted.target, searched);
  const std::optional<std::string> bytes = read_file(name);
  if (!bytes)
    return std::nullopt;
  try {
    const core::KernelSpec winner = decode_tuning_record(*bytes);
    if (winner.problem != wanted.problem || tuning_key(winner.target) != tuning_key(wanted.target))
      core::fail(Fault::input, "it is for another problem or target");
    return {{wanted.problem, wanted.target, winner.backend, winner.schedule}};
  } catch (const core::Error &error) {
    if (on_misfit)
      on_misfit(name, error);
    return std::nullopt;
  }
}

std::optional<core::KernelSpec> TuningRecords::find(const core::KernelSpec &wanted) const {
  const bool any_backend = wanted.backend == core::BackendId::automatic;
  if (auto overall = read(wanted, core::BackendId::automatic);
      overall && (any_backend || overall->backend == wanted.backend))
    return overall;
  for (const core::BackendId searched : core::compiling_backends)
    if (any_backend || searched == wanted.backend)
      if (auto winner = read(wanted, searched);
          winner && (any_backend || winner->backend == searched))
        return winner;
  return std::nullopt;
}

} // namespace reaxis::runtime

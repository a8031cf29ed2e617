// reaxis explain: what the compiler makes of a request, at any stage.

#include "compiler/driver/explain.h"
#include "compiler/driver/replay.h"
#include "runtime/core/kernel/stage_schedules.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/cached_choices.h"
#include "tools/reaxis/diagram.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr const char *explain_details =
    R"(A chain that does not fuse has several kernels, shown in order.

Examples:
  reaxis explain 'f32[8,384,12,64] permute(0,2,3,1)'
  reaxis explain 'f32[1024,1024] transpose()' --stage asm --target aarch64
  reaxis explain 'f32[1024,1024] transpose()' --stage ptx --target sm_90)";

struct ExplainArguments {
  std::string request;
  std::string stage = "summary";
  std::string target = "host";
  Direction direction;
  KernelChoice kernel;
  Argument target_argument;
};

struct Subject {
  core::Request request;
  core::Target target;
  std::vector<core::KernelSpec> kernels;
};

Subject subject_of(const ExplainArguments &arguments) {
  Subject subject{arguments.direction.apply(core::parse_request(arguments.request)),
                  target_named(arguments.target)};
  const Options options =
      arguments.kernel.options({{{.request = subject.request}}}, subject.target);
  auto backend = core::BackendId(options.backend);
  for (const compiler::Listing &listing : compiler::listings())
    if (listing.name == arguments.stage && backend == core::BackendId::automatic)
      backend = listing.backend;

  const core::Program program = core::normalise(subject.request);
  for (const core::Stage &stage : program.stages) {
    core::Target &target =
        subject.kernels.emplace_back(core::KernelSpec{stage.problem, subject.target, backend})
            .target;
    if (const core::Alignment usual = usual_alignment(stage); target.is_gpu())
      target.alignment = {std::min(target.alignment.src_bytes, usual.src_bytes),
                          std::min(target.alignment.dst_bytes, usual.dst_bytes)};
  }
  if (!options.schedule.empty()) {
    const std::vector<std::string> schedules =
        core::split_schedules(options.schedule, program.problems(), subject.target);
    for (size_t index = 0; index < schedules.size(); ++index)
      subject.kernels[index].schedule = schedules[index];
  } else if (!options.ignore_tuning && backend != core::BackendId::generic) {
    const runtime::TuningRecords records = cached_tuning_records();
    for (core::KernelSpec &spec : subject.kernels)
      spec = records.find(spec).value_or(spec);
  }
  return subject;
}

std::string describe(const runtime::Lesson &lesson) {
  const auto [traffic_log2, threads_log2, dst_is_aligned] = lesson.situation;
  return core::concat(
      lesson.choice == 0                         ? "the first schedule"
      : lesson.choice == runtime::generic_choice ? "the generic kernel"
                                                 : core::concat("choice ", lesson.choice),
      ", for calls that move ", size_text(int64_t{1} << traffic_log2), " to ",
      size_text(int64_t{2} << traffic_log2), " on ",
      threads_log2 == 0 ? "one thread" : core::concat("up to ", 1 << threads_log2, " threads"),
      ", to ", dst_is_aligned ? "an aligned" : "a misaligned", " destination");
}

std::string summarise(const Subject &subject) {
  std::string summary;
  auto line = [&](std::string_view label, const std::string &text) {
    summary += core::concat(std::left, std::setw(10), label, text, '\n');
  };
  line("request", to_string(subject.request));
  line("output", to_string(subject.request.output()));
  line("target", to_string(subject.target));
  if (subject.kernels.empty())
    line("problem", "none, as the tensor is empty");
  for (const core::KernelSpec &spec : subject.kernels) {
    line("problem", to_string(spec.problem));
    if (spec.backend == core::BackendId::generic)
      continue;
    const compiler::PlannedSchedule planned = compiler::explain_schedule(spec);
    line("schedule", planned.schedule);
    for (const std::string &reason : planned.reasons)
      line("", "- " + reason);
    if (!spec.schedule.empty())
      line("", "- It comes from --schedule or a tuning record, not from the planner.");
    for (size_t index = 0; index < planned.alternatives.size(); ++index)
      line(core::concat("choice ", index + 1), planned.alternatives[index]);
    if (setting("learning") == "1")
      for (const runtime::Lesson &lesson : cached_lessons(spec))
        line("learned", describe(lesson));
  }
  return summary;
}

void print_tensor_level(const core::Request &request) {
  if (request.input().strides_bytes || request.output().strides_bytes)
    std::cerr << "reaxis: tensors have no strides, so those of the request are left out\n";
  std::cout << compiler::write_tensor_function(request);
}

std::string cost_text(const core::KernelSpec &spec) {
  compiler::time_compile(spec); // The first compile in a process also sets the compiler up.
  std::vector<compiler::StepTime> steps = compiler::time_compile(spec);
  double total_seconds = 0;
  for (const compiler::StepTime &step : steps)
    total_seconds += step.seconds;
  steps.push_back({"total", total_seconds});
  return core::join(steps, "", [](const compiler::StepTime &step) {
    return core::concat(std::setw(8), duration_text(step.seconds), "  ", step.step, '\n');
  });
}

std::string kernel_text(const core::KernelSpec &spec, const std::string &stage) {
  if (stage == "problem")
    return to_string(spec.problem) + '\n';
  if (stage == "schedule")
    return compiler::explain_schedule(spec).schedule + '\n';
  return stage == "cost" ? cost_text(spec) : compiler::print_listing(spec, stage);
}

void warn_about_unused(const ExplainArguments &arguments) {
  const KernelChoice &kernel = arguments.kernel;
  if (arguments.stage == "mlir" || arguments.stage == "problem") {
    for (const Argument &argument : {arguments.target_argument, kernel.backend_argument,
                                     kernel.schedule_argument, kernel.ignore_tuning_argument})
      argument.warn_unused("at --stage " + arguments.stage);
  } else if (kernel.backend == "generic") {
    kernel.schedule_argument.warn_unused("with --backend generic");
  }
}

void explain(const ExplainArguments &arguments) {
  const Subject subject = subject_of(arguments);
  warn_about_unused(arguments);
  if (arguments.stage == "summary") {
    std::cout << summarise(subject);
    return;
  }
  if (arguments.stage == "mlir")
    return print_tensor_level(subject.request);
  if (arguments.stage == "svg") {
    if (subject.target.is_gpu())
      fail(Fault::input, "the stage 'svg' draws only the schedules of a CPU");
    std::cout << draw_schedules(subject.kernels);
    return;
  }

  const std::string &stage = arguments.stage;
  if (arguments.kernel.backend == "generic" && stage != "problem")
    fail(Fault::input, "the generic kernel is precompiled, so it has no stage '", stage, "'");
  if (subject.kernels.empty())
    std::cerr << "reaxis: the tensor is empty, so there is no kernel\n";
  const char *separator = stage == "problem" || stage == "schedule" ? ""
                          : stage.starts_with("mlir")               ? "\n// -----\n\n"
                                                                    : "\n";
  std::cout << core::join(subject.kernels, separator,
                          [&](const core::KernelSpec &spec) { return kernel_text(spec, stage); });
}

} // namespace

void add_explain(Command &program) {
  Command command =
      program.subcommand("explain", "Show how a request is compiled", explain_details);
  ExplainArguments &arguments = command.runs(explain);
  command.option("request", "REQUEST", &arguments.request, "What to compile").required();
  std::vector<std::string> stages = {"summary", "mlir", "svg", "problem", "schedule"};
  for (const compiler::Listing &listing : compiler::listings())
    stages.emplace_back(listing.name);
  stages.emplace_back("cost");
  command.option("--stage", "S", &arguments.stage, "What to show").one_of(stages);
  arguments.target_argument = add_target(command, arguments.target);
  arguments.direction.add_to(command);
  arguments.kernel.add_to(command);
}

} // namespace reaxis::cli

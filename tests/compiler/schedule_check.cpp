#include "tests/compiler/schedule_check.h"

#include "compiler/driver/backends.h"
#include "compiler/driver/compiler.h"
#include "compiler/driver/replay.h"
#include "runtime/os/executable_kernel.h"
#include "runtime/os/host.h"

#include <gtest/gtest.h>

namespace reaxis::test {

namespace {

Kernel load(const core::Kernel &kernel) {
  const auto code = std::make_shared<os::ExecutableKernel>(kernel);
  return [code](auto... arguments) { return code->function()(arguments...); };
}

/// The vector operations that MLIR picks for `wanted`, in the instructions of `runnable`.
Kernel load_as(const core::Problem &problem, const core::Schedule &schedule,
               const core::Target &wanted, const core::Target &runnable) {
  const compiler::Backend &backend = compiler::backend_of(core::BackendId::mlir);
  std::string text = backend.print(problem, {&schedule, 1}, wanted, backend.listings.size() - 1);
  const std::string name = core::concat('"', core::to_string(wanted), '"');
  text.replace(text.find(name), name.size(), core::concat('"', core::to_string(runnable), '"'));
  return load(compiler::compile_text(text, compiler::KernelLanguage::mlir, runnable));
}

} // namespace

Kernel load_for(const core::Problem &problem, const core::Schedule &schedule,
                const core::Target &target) {
  const core::Target host = os::host_target();
  if (!host.runs(target))
    return load_as(problem, schedule, target, target_of(host.level()));
  compiler::StepTimer timer;
  return load(compiler::compile(compiler::backend_of(core::BackendId::mlir), problem,
                                {&schedule, 1}, target, timer));
}

std::vector<core::Target> every_target() {
  std::vector<core::Target> targets;
  for (const core::Level &level : core::levels) {
    targets.push_back(target_of(level));
    if (const core::Features extras = extras_of(level))
      targets.emplace_back(target_of(level)).features |= extras;
  }
  return targets;
}

Kernel load(const core::KernelSpec &spec) {
  const core::Kernel kernel = compiler::compile(spec);
  EXPECT_EQ(kernel.backend, spec.backend);
  return load(kernel);
}

void check_schedules(core::BackendId backend, const Case &c, Random &random,
                     const ScheduleMaker &make_schedule, const SampleOptions &options) {
  check_schedules(backend, random.pick(every_target()), c, random, make_schedule, options);
}

void check_schedules(core::BackendId backend, const core::Target &wanted, const Case &c,
                     Random &random, const ScheduleMaker &make_schedule,
                     const SampleOptions &options) {
  const core::Target host = os::host_target();
  const core::Target runnable = host.runs(wanted) ? wanted : target_of(host.level());
  const bool is_halide = backend == core::BackendId::halide;
  const Sample sample(c, random, options);
  std::string log = core::to_string(wanted) + "\n";
  EXPECT_NO_THROW(run_stages(sample, random, [&](const core::Problem &problem) {
    const core::Schedule schedule = make_schedule(problem, is_halide ? runnable : wanted);
    const std::string text = core::to_string(schedule);
    log += core::to_string(problem) + "\n" + text + "\n";
    EXPECT_EQ(core::parse_schedule(text, problem), schedule);
    return is_halide ? load(core::KernelSpec{problem, runnable, backend, text})
                     : load_for(problem, schedule, wanted);
  })) << log;
  EXPECT_EQ(sample.mismatch(), "") << c << "\n" << log;
}

void check_random_schedules(core::BackendId backend, uint64_t seed, int count,
                            const CaseOptions &options) {
  Random random(seed);
  const auto draw = [&](const core::Problem &problem, const core::Target &target) {
    return backend == core::BackendId::halide ? random_halide_schedule(problem, target, random)
                                              : random_schedule(problem, random);
  };
  for (int index = 0; index < scaled(count) && !testing::Test::HasFailure(); ++index)
    check_schedules(backend, random_case(random, options), random, draw);
}

} // namespace reaxis::test

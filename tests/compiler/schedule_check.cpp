#include "tests/compiler/schedule_check.h"

#include "compiler/driver/compiler.h"
#include "runtime/os/executable_kernel.h"
#include "runtime/os/host.h"

#include <gtest/gtest.h>

namespace reaxis::test {

Kernel load(const core::KernelSpec &spec) {
  const core::Kernel kernel = compiler::compile(spec);
  EXPECT_EQ(kernel.backend, spec.backend);
  const auto code = std::make_shared<os::ExecutableKernel>(kernel);
  return [code](auto... arguments) { return code->function()(arguments...); };
}

void check_schedules(core::BackendId backend, const Case &c, Random &random,
                     const ScheduleMaker &make_schedule, const SampleOptions &options) {
  const core::Target wanted = target_of(core::levels[random.between(0, 3)]);
  const core::Target host = target_of(os::host_target().level());
  const core::Target runnable = host.runs(wanted) ? wanted : host;
  const Sample sample(c, random, options);
  std::string log = core::to_string(wanted) + "\n";
  EXPECT_NO_THROW(run_stages(sample, random, [&](const core::Problem &problem) {
    const core::Schedule schedule =
        make_schedule(problem, backend == core::BackendId::halide ? runnable : wanted);
    const std::string text = core::to_string(schedule);
    log += core::to_string(problem) + "\n" + text + "\n";
    EXPECT_EQ(core::parse_schedule(text, problem), schedule);
    return load({problem, runnable, backend, text});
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

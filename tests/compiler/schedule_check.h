// Runs cases through either back end, on schedules of the test's choosing.

#pragma once

#include "tests/compiler/random_schedule.h"
#include "tests/support/run_stages.h"

namespace reaxis::test {

using ScheduleMaker = std::function<core::Schedule(const core::Problem &, const core::Target &)>;

/// Compiles `spec` for this process to call.
Kernel load(const core::KernelSpec &spec);

/// A kernel with the vector operations that MLIR picks for `target`, which need not run here.
Kernel load_for(const core::Problem &problem, const core::Schedule &schedule,
                const core::Target &target);

/// Each level, bare and with its extras.
std::vector<core::Target> every_target();

/// Expects the reference's bytes from `c`, with schedules made for `target`. Where this machine
/// cannot run that, LLVM expresses the same network in the instructions that it has, while Halide
/// gets the machine's own level.
void check_schedules(core::BackendId backend, const core::Target &target, const Case &c,
                     Random &random, const ScheduleMaker &make_schedule,
                     const SampleOptions &options = {});
/// For a random target.
void check_schedules(core::BackendId backend, const Case &c, Random &random,
                     const ScheduleMaker &make_schedule, const SampleOptions &options = {});

/// Checks random cases on random schedules that `backend` accepts.
void check_random_schedules(core::BackendId backend, uint64_t seed, int count,
                            const CaseOptions &options);

} // namespace reaxis::test

// Runs cases through either back end, on schedules of the test's choosing.

#pragma once

#include "tests/compiler/random_schedule.h"
#include "tests/support/run_stages.h"

namespace reaxis::test {

using ScheduleMaker = std::function<core::Schedule(const core::Problem &, const core::Target &)>;

/// Compiles `spec` for this process to call.
Kernel load(const core::KernelSpec &spec);

/// Expects the reference's bytes from `c`, with schedules made for a random ISA level. Where this
/// machine lacks that, MLIR splits the wide vectors and so checks the same network, while Halide
/// gets the machine's own level.
void check_schedules(core::BackendId backend, const Case &c, Random &random,
                     const ScheduleMaker &make_schedule, const SampleOptions &options = {});

/// Checks random cases on random schedules that `backend` accepts.
void check_random_schedules(core::BackendId backend, uint64_t seed, int count,
                            const CaseOptions &options);

} // namespace reaxis::test

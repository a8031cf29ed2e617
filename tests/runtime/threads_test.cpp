// The library's threads, the host's threads, and plans shared among threads.

#include "runtime/os/cpus.h"
#include "tests/runtime/fixture.h"

#include <thread>

namespace reaxis::test {
namespace {

using Threads = RuntimeTest;

const Case large = transposition(700, 500);

/// Runs the shares backwards, and counts its uses.
void backwards(void *uses, void (*body)(void *, size_t), void *argument, size_t count) {
  ++*static_cast<int *>(uses);
  while (count-- > 0)
    body(argument, count);
}

TEST_F(Threads, TheHostsLoopTakesLargeWorkAndSmallWorkStaysInline) {
  int uses = 0;
  const Call call{.parallel_for = backwards, .parallel_for_context = &uses, .threads = 4};
  expect_right(transposition(3, 3), Plan(transposition(3, 3).text(), on_generic), call);
  EXPECT_EQ(uses, 0);
  expect_right(large, Plan(large.text(), on_generic), call);
  EXPECT_EQ(uses, 1);
}

TEST_F(Threads, TheHostRunsRangesOfTasksItself) {
  Case c = Case("f32", {300, 500}).dynamic({0}).permute({1, 0});
  c.with(2, 1);
  for (const bool in_place : {false, true}) {
    const Sample sample(c, random);
    const Job job(Plan(c.text(), {.backend = Backend::generic, .in_place = in_place}), sample.src(),
                  sample.dst(), {.extents = {300}, .alpha = 2, .beta = 1});
    EXPECT_EQ(job.stage_count(), in_place ? 2 : 1);
    for (size_t stage = 0; stage < job.stage_count(); ++stage) {
      const int64_t count = job.task_count(stage);
      const std::jthread second_half([&] { job.run(stage, count / 2, count); });
      job.run(stage, 0, count / 2);
    }
    EXPECT_EQ(sample.mismatch(), "");
  }
}

TEST_F(Threads, CallersShareOnePlanAndOnePool) {
  const Plan plan(large.text(), {.backend = Backend::generic, .threads = 3});
  std::vector<std::jthread> callers(3);
  for (uint64_t seed = 0; seed < callers.size(); ++seed)
    callers[seed] = std::jthread([&, seed] {
      Random own(seed);
      const Sample sample(large, own);
      for (int round = 0; round < 20; ++round)
        plan(sample.src(), sample.dst());
      EXPECT_EQ(sample.mismatch(), "");
    });
}

TEST_F(Threads, CgroupQuotasOfBothVersions) {
  std::filesystem::create_directories(folder / "pod/container");
  std::filesystem::create_directories(folder / "cpu,cpuacct");
  write_file(folder / "pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(os::cgroup_cpu_limit("0::/pod/container\n", folder), std::nullopt);
  write_file(folder / "pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(os::cgroup_cpu_limit("0::/pod/container\n", folder), 3);

  write_file(folder / "cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write_file(folder / "cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  const std::string version_1 = "5:cpuset:/pod\n4:cpu,cpuacct:/seen/only/from/outside\n";
  EXPECT_EQ(os::cgroup_cpu_limit(version_1, folder), std::nullopt);
  write_file(folder / "cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(os::cgroup_cpu_limit(version_1, folder), 1);
}

} // namespace
} // namespace reaxis::test

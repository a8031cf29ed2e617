// A kernel that holds several schedules gives the reference's bytes, whichever a call chooses.

#include "compiler/driver/backends.h"
#include "runtime/os/executable_kernel.h"
#include "runtime/os/host.h"
#include "tests/compiler/schedule_check.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

namespace reaxis::test {
namespace {

using core::Problem;
using core::Schedule;
using Schedules = std::vector<Schedule>;

const compiler::Backend &mlir() { return compiler::backend_of(core::BackendId::mlir); }

/// Runs `c` once for each choice. A stage with fewer takes its last again.
void check_every_choice(const Case &c, Random &random,
                        const std::function<Schedules(const Problem &)> &make_schedules) {
  std::map<std::string, std::shared_ptr<os::ExecutableKernel>> kernels;
  std::string log;
  int64_t choice_count = 1;
  for (int64_t choice = 0; choice < choice_count; ++choice) {
    const Sample sample(c, random,
                        random.one_in(2) ? SampleOptions{.dst_placement = Placement{}}
                                         : SampleOptions{});
    run_stages(sample, random, [&](const Problem &problem) -> Kernel {
      auto &code = kernels[to_string(problem)];
      if (!code) {
        const Schedules schedules = make_schedules(problem);
        log += to_string(problem) + "\n";
        for (const Schedule &schedule : schedules) {
          log += to_string(schedule) + "\n";
          EXPECT_EQ(core::find_flaw(schedule, problem), std::nullopt) << log;
        }
        choice_count = std::max(choice_count, std::ssize(schedules));
        compiler::StepTimer timer;
        code = std::make_shared<os::ExecutableKernel>(
            compiler::compile(mlir(), problem, schedules, os::host_target(), timer));
      }
      return [code, choice](auto *src, auto *dst, const core::KernelParams *params, auto... tasks) {
        const core::KernelParams chosen{params->extents, params->factors, choice};
        return code->function()(src, dst, &chosen, tasks...);
      };
    });
    ASSERT_EQ(sample.mismatch(), "") << c << "\nchoice " << choice << " of\n" << log;
  }
}

TEST(Alternatives, RandomOnesAreRight) {
  Random random(11);
  for (int index = 0; index < scaled(60) && !HasFailure(); ++index)
    check_every_choice(
        random_case(random,
                    {.min_elements = 500, .max_elements = 30'000, .arithmetic = index % 5 == 0}),
        random, [&](const Problem &problem) { return random_schedules(problem, random); });
}

// Rows that follow one another, so that ends are joined, and rows that do not.
TEST(Seams, AreRightAtEveryLead) {
  Random random(13);
  std::set<bool> joined;
  const auto streamed = [&](const Problem &problem) {
    Schedule schedule;
    while (!schedule.has_seams())
      schedule = random_schedule(problem, random);
    joined.insert(core::count_joined_rows(problem, schedule) > 0);
    return schedule;
  };
  for (int index = 0; index < scaled(6) && !HasFailure(); ++index) {
    for (const Case &c : {Case("f32", {48, random.between(2, 70)}).permute({1, 0}),
                          Case("f64", {3, 24, 21}).flip({1, 2}).permute({0, 2, 1}),
                          Case("f32", {16, 5, 18}).permute({2, 1, 0}),
                          Case("u8", {128, 3}).flip({1}).permute({1, 0}),
                          Case("f32", {7, 5, 48}).flip({2}).permute({1, 0, 2})}) {
      Schedules schedules;
      std::shared_ptr<os::ExecutableKernel> code;
      for (int64_t gap_bytes = 0; gap_bytes < core::cache_line_bytes; gap_bytes += 8) {
        const Sample sample(c, random, {.dst_placement = Placement{.gap_bytes = gap_bytes}});
        run_stages(sample, random, [&](const Problem &problem) -> Kernel {
          if (!code) {
            schedules = {streamed(problem)};
            compiler::StepTimer timer;
            code = std::make_shared<os::ExecutableKernel>(
                compiler::compile(mlir(), problem, schedules, os::host_target(), timer));
          }
          return code->function();
        });
        ASSERT_EQ(sample.mismatch(), "") << c << ' ' << gap_bytes << ' ' << to_string(schedules[0]);
      }
    }
  }
  EXPECT_EQ(joined.size(), 2U);
}

// The manual promises that 256 KiB of stack is enough for any kernel.
TEST(Alternatives, ShareTheirScratchMemory) {
  const Problem problem = core::parse_problem("bytes4 [2001:4:8004, 2001:8004:4]");
  Schedules schedules;
  for (const char *panel : {"64,64", "32,128", "16,256", "128,32"})
    schedules.push_back(core::parse_schedule(
        core::concat("tile(4,4) panel(", panel, ") block(896,256) stores(staged) loads(gathered)"),
        problem));
  compiler::StepTimer timer;
  EXPECT_LT(compiler::compile(mlir(), problem, schedules, os::host_target(), timer).stack_bytes,
            128U << 10);
}

// With caches this small, small tensors get the schedules of large ones.
TEST(Alternatives, ThePlannersAreRightAndDistinct) {
  Random random(12);
  std::set<Schedule::Stores> stores;
  const auto planned = [&](const Problem &problem) {
    const int64_t l2_bytes = int64_t{16 << 10} << 2 * random.between(0, 2);
    const core::Target target =
        target_of(core::levels[random.between(0, 3)], {8 << 10, l2_bytes, 16 * l2_bytes});
    Schedules schedules = mlir().planner(problem, target)->plan().schedules;
    EXPECT_LE(schedules.size(), 1 + core::max_alternatives);
    for (const Schedule &schedule : schedules) {
      EXPECT_EQ(std::ranges::count(schedules, schedule), 1);
      if (&schedule != schedules.data())
        stores.insert(schedule.stores);
    }
    return schedules;
  };
  for (int index = 0; index < scaled(24) && !HasFailure(); ++index) {
    const char *types[] = {"u8", "f16", "f32", "f64"};
    check_every_choice(index % 2 == 0 ? Case(types[index / 2 % 4],
                                             {64 * random.between(4, 10), random.between(100, 400)})
                                            .permute({1, 0})
                                      : random_case(random, {.min_elements = 50'000,
                                                             .max_elements = 150'000,
                                                             .arithmetic = index % 6 == 1}),
                       random, planned);
  }
  EXPECT_EQ(stores.size(), 3U);
}

} // namespace
} // namespace reaxis::test

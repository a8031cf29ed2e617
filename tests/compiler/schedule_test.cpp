// Any legal schedule gives the reference's bytes, with its tasks split anywhere.

#include "compiler/driver/backends.h"
#include "compiler/driver/compiler.h"
#include "compiler/planner/model_planner.h"
#include "compiler/tuner/tuner.h"
#include "runtime/core/support/error.h"
#include "runtime/os/host.h"
#include "tests/compiler/schedule_check.h"

#include <gmock/gmock.h>

#include <set>

namespace reaxis::test {
namespace {

using core::BackendId;
using core::Problem;
using core::Schedule;
using Stores = Schedule::Stores;

Kernel load_for_host(const Problem &problem, const std::string &schedule) {
  return load({problem, os::host_target(), BackendId::mlir, schedule});
}

TEST(RandomSchedule, Movements) {
  check_random_schedules(BackendId::mlir, 1, 250, {.min_elements = 200, .max_elements = 30'000});
}

TEST(RandomSchedule, Arithmetic) {
  check_random_schedules(BackendId::mlir, 2, 120,
                         {.min_elements = 100, .max_elements = 5000, .arithmetic = true});
}

// Random extents seldom make whole lines, which streaming needs.
TEST(RandomSchedule, StreamsAtEveryAlignment) {
  Random random(3);
  int streamed = 0;
  for (int index = 0; index < scaled(60); ++index) {
    const char *types[] = {"u8", "f16", "f32", "f64", "c128"};
    Case c(types[index % 5],
           {random.between(1, 3), 64 * random.between(1, 3), random.between(1, 70)});
    c.flip(index % 3 == 0 ? Numbers{2} : Numbers{}).permute({0, 2, 1});
    // A span of whole lines that ends at a guard page starts on a line.
    const SampleOptions options =
        index % 2 == 0 ? SampleOptions{.dst_placement = Placement{}} : SampleOptions{};
    check_schedules(
        BackendId::mlir, c, random,
        [&](const Problem &problem, const core::Target &) {
          Schedule schedule = random_schedule(problem, random);
          for (int attempt = 0; attempt < 20 && schedule.stores != Stores::streamed; ++attempt)
            schedule = random_schedule(problem, random);
          streamed += schedule.stores == Stores::streamed;
          return schedule;
        },
        options);
  }
  EXPECT_GT(streamed, 40);
}

TEST(Planner, EveryKindOfStoreIsRightForEveryIsa) {
  Random random(4);
  for (int index = 0; index < scaled(180) && !HasFailure(); ++index) {
    check_schedules(
        BackendId::mlir,
        random_case(random,
                    {.min_elements = 2000, .max_elements = 60'000, .arithmetic = index % 4 == 0}),
        random, [&](const Problem &problem, const core::Target &target) {
          const compiler::ModelPlanner planner(problem, compiler::model_for(target));
          return planner.make_schedule(planner.choose_recipe(static_cast<Stores>(index % 3)));
        });
  }
}

TEST(Planner, FollowsTheMachineModel) {
  const Problem problem = core::parse_problem("bytes4 [1008:4:4032, 1008:4032:4]");
  compiler::MachineModel machine = compiler::model_for(core::parse_target("x86-64-v3"));
  const auto planned = [&] {
    return *compiler::ModelPlanner(problem, machine).follow(compiler::find_styles("modelled")[0]);
  };
  EXPECT_EQ(planned().stores, Stores::cached);
  machine.cacheable_share = 0.1;
  EXPECT_EQ(planned().stores, Stores::streamed);
  machine.staging_cycles = -100;
  EXPECT_EQ(planned().stores, Stores::staged);
}

TEST(Tuner, PassesOverABackEndThatObjects) {
  const compiler::Backend &willing = compiler::backend_of(BackendId::mlir);
  const compiler::Backend objecting{.id = BackendId::halide, .objection = [](const auto &) {
                                      return std::optional(
                                          core::Error(core::Fault::input, "not this problem"));
                                    }};
  const core::KernelSpec spec{core::parse_problem("bytes4 [16:4:64, 16:64:4]"), os::host_target()};
  EXPECT_EQ(compiler::tune(spec, 0.05, {}, {&objecting, &willing}, {}).backend, BackendId::mlir);
  EXPECT_EQ(compiler::tune(spec, 0.05, {}, {&willing, &objecting}, {}).backend, BackendId::mlir);
  EXPECT_THROW(compiler::tune(spec, 0.05, {}, {&objecting}, {}), core::Error);
}

TEST(Planner, EveryProposedTileIsRight) {
  Random random(5);
  std::set<std::string_view> strategies;
  for (const Case &c :
       {Case("f64", {3, 3}).permute({1, 0}), Case("u8", {5, 300}).flip({1}),
        Case("i16", {37, 45}).flip({0}).permute({1, 0}), Case("bytes3", {19, 21}).permute({1, 0}),
        Case("u8", {150, 5}).permute({1, 0}), Case("u8", {7, 150}).permute({1, 0}),
        Case("f32", {2, 2, 2, 2, 2, 2, 2, 2, 2}).permute({8, 7, 6, 5, 4, 3, 2, 1, 0})}) {
    for (size_t rank = 0, count = 1; rank < count; ++rank) {
      check_schedules(
          BackendId::mlir, c, random, [&](const Problem &problem, const core::Target &) {
            const compiler::ModelPlanner planner(problem, compiler::model_for(os::host_target()));
            const auto tiles = planner.rank_tiles(Stores::cached);
            count = tiles.size();
            strategies.insert(tiles[rank].proposal.strategy);
            compiler::Recipe recipe = planner.choose_recipe(Stores::cached);
            recipe.tile = tiles[rank].proposal.tile;
            return planner.make_schedule(recipe);
          });
    }
  }
  EXPECT_THAT(strategies,
              testing::UnorderedElementsAre("whole tensor", "runs", "crossed runs", "elements"));
}

TEST(Tasks, WriteDisjointBytes) {
  constexpr size_t bytes = 75 * 131;
  const Problem problem = core::parse_problem("bytes1 [131:1:75, 75:131:1]");
  const std::vector<uint8_t> ones(bytes, 1);
  const core::KernelParams params{};
  Random random(6);
  for (int index = 0; index < 20; ++index) {
    const std::string schedule = core::to_string(random_schedule(problem, random));
    const Kernel kernel = load_for_host(problem, schedule);
    std::vector<int> writers(bytes);
    const int64_t task_count = kernel(nullptr, nullptr, &params, 0, 0);
    const int64_t step = task_count / 7 + 1;
    for (int64_t task = 0; task < task_count; task += step) {
      std::vector<uint8_t> own(bytes);
      kernel(ones.data(), own.data(), &params, task, task + step);
      std::ranges::transform(writers, own, writers.begin(), std::plus());
    }
    EXPECT_EQ(writers, std::vector(bytes, 1)) << schedule;
  }
}

TEST(Tasks, AnExtentOfZeroLeavesNone) {
  const int64_t extent = 0;
  const core::KernelParams params{&extent};
  for (const char *stores : {"cached", "staged", "streamed"}) {
    const Kernel kernel =
        load_for_host(core::parse_problem("bytes4 [8:4:4*?0, ?0:32:4]"),
                      core::concat("tile(4,16) prefetch(src) stores(", stores, ")"));
    EXPECT_EQ(kernel(nullptr, nullptr, &params, 0, core::all_tasks), 0);
  }
}

TEST(Tuner, ReturnsARightKernelAndReportsProgress) {
  Random random(7);
  const Sample sample(Case("f32", {5, 130, 67}).permute({2, 0, 1}), random);
  std::vector<compiler::TuningProgress> reports;
  run_stages(sample, random, [&](const Problem &problem) {
    // A budget that cannot run out, so that the search ends by itself.
    const core::Kernel kernel =
        compiler::tune({problem, os::host_target(), BackendId::mlir}, 600,
                       [&](const auto &report) { reports.push_back(report); });
    return load_for_host(problem, kernel.schedule);
  });
  EXPECT_EQ(sample.mismatch(), "");
  ASSERT_GT(reports.size(), 5U);
  EXPECT_EQ(reports.back().candidates_tried, std::ssize(reports));
  EXPECT_LE(reports.back().best_seconds, reports.back().default_seconds);
}

} // namespace
} // namespace reaxis::test

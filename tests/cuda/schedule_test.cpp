// Any schedule without a flaw gives the reference's result, at any alignment.

#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/support/error.h"
#include "tests/cuda/gpu.h"
#include "tests/support/sample.h"

#include <gmock/gmock.h>

#include <numeric>

namespace reaxis::test {
namespace {

core::gpu::Schedule draw_schedule(Random &random, const core::Problem &problem, bool assumes) {
  core::gpu::Schedule schedule{.threads = 32 * random.between(1, 9)};
  const bool uses_shared = !random.one_in(3);
  for (const core::Loop &loop : problem.loops) {
    const auto draw_cell = [&] {
      const int64_t size = random.pick<int64_t>({1, 1, 2, 3, 4, 8, 16});
      return assumes && !loop.extent.is_constant() ? size : std::gcd(size, loop.extent.factor);
    };
    const int64_t load = draw_cell(), store = uses_shared ? draw_cell() : 1;
    const int64_t unit = std::lcm(load, store);
    const int64_t most = loop.extent.is_constant() ? loop.extent.factor / unit : 20;
    schedule.tile.push_back(
        unit * (random.one_in(3) ? most : random.between(1, std::min<int64_t>(most, 40))));
    schedule.load.push_back(load);
    if (uses_shared) {
      schedule.store.push_back(store);
      schedule.pad_bytes.push_back(load % store == 0 ? random.pick<int64_t>({0, 0, 1, 4, 16}) : 0);
    }
  }
  if (schedule.uses_shared_memory() && random.one_in(2))
    schedule.idle_lanes = {random.between(0, 31), random.between(0, 31)};
  if (assumes)
    schedule.otherwise = {draw_schedule(random, problem, false)};
  return schedule;
}

TEST(GpuSchedules, RandomOnesAreRight) {
  Random random(31);
  const char *scale = std::getenv("REAXIS_TEST_SCALE");
  for (int left = 250 * (scale ? std::stoi(scale) : 1); left > 0; --left) {
    const Case c = random_case(
        random,
        {.min_elements = 50, .max_elements = 6000, .max_rank = 4, .arithmetic = left % 3 == 0});
    Options options{.backend = Backend::mlir,
                    .accumulate = c.beta != 0.0,
                    .scaled = c.alpha != 1.0,
                    .device = Device::cuda};
    for (const StageInfo &stage : Plan(c.text(), {.backend = Backend::generic,
                                                  .accumulate = options.accumulate,
                                                  .scaled = options.scaled})
                                      .stages()) {
      const core::Problem problem = core::parse_problem(stage.problem);
      core::gpu::Schedule schedule;
      do
        schedule = draw_schedule(random, problem, problem.symbol_count() > 0 && random.one_in(2));
      while (find_flaw(schedule, problem));
      EXPECT_EQ(core::gpu::parse_schedule(to_string(schedule), problem), schedule);
      options.schedule += to_string(schedule) + "\n";
    }
    SCOPED_TRACE(options.schedule);
    const Sample sample(c, random);
    const Numbers extents = c.extents();
    ASSERT_NO_THROW(run_on_twins(Plan(c.text(), options), sample.src(), sample.dst(),
                                 {.extents = extents, .alpha = c.alpha, .beta = c.beta}))
        << c;
    ASSERT_EQ(sample.mismatch(), "") << c;
  }
}

TEST(GpuSchedules, AFlawIsNamed) {
  const core::Problem problem = core::parse_problem("bytes4 [?0:4:1024, 256:4*?0:4]");
  const std::pair<const char *, const char *> rows[] = {
      {"threads(128)", "needs a tile"},
      {"tile(8)", "takes 2 numbers"},
      {"tile(8,8) threads(48)", "multiple of 32"},
      {"tile(8,512)", "whose extent is 256"},
      {"tile(8,8) load(1,3)", "does not divide the tile's 8"},
      {"tile(8,8) load(4,1)", "add an otherwise"},
      {"tile(1,256) load(1,128)", "more than 256 bytes"},
      {"tile(8,8) pad(4,0)", "need a store"},
      {"tile(8,8) store(1,4) pad(0,4)", "would cut the cell"},
      {"tile(128,128) store(1,1)", "above the limit"},
      {"tile(8,8) store(1,1) idle(32,0)", "out of range"},
      {"tile(8,8) tile(8,8)", "given twice"},
      {"tile(8,8) otherwise(tile(8,8) otherwise(tile(8,8)))", "no field 'otherwise'"}};
  for (const auto &[text, words] : rows)
    EXPECT_THAT([&] { core::gpu::parse_schedule(text, problem); },
                testing::ThrowsMessage<core::Error>(testing::HasSubstr(words)))
        << text;
  EXPECT_EQ(to_string(core::gpu::parse_schedule("# Mine\r\nTILE(8, 8); Store(1,4)", problem)),
            "threads(256) tile(8,8) load(1,1) store(1,4) pad(0,0) idle(0,0)");
}

} // namespace
} // namespace reaxis::test

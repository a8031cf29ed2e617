// When a kernel is compiled, and who waits for it.

#include "tests/runtime/fixture.h"

#include <thread>

namespace reaxis::test {
namespace {

using Modes = RuntimeTest;

const Options background{.mode = Mode::background};

TEST_F(Modes, ABackgroundPlanRunsAtOnceAndMovesOn) {
  use_gated_worker();
  const Case c = transposition(7);
  const Plan plan(c.text(), background);
  expect_right(c, plan);
  EXPECT_EQ(plan.tier(), Backend::generic);
  EXPECT_THAT(plan.stages().front().reason, HasSubstr("being compiled"));

  open_gate();
  plan.wait();
  EXPECT_EQ(plan.tier(), Backend::mlir);
  EXPECT_EQ(plan.stages().front().reason, "");
  expect_right(c, plan);
}

TEST_F(Modes, AJobKeepsTheKernelThatItStartedWith) {
  use_gated_worker();
  const Case c = transposition(700, 500);
  const Plan plan(c.text(), background);
  const Sample sample(c, random);
  const Job job(plan, sample.src(), sample.dst());
  const int64_t count = job.task_count(0);
  job.run(0, 0, count / 2);
  open_gate();
  plan.wait();
  job.run(0, count / 2, count);
  EXPECT_EQ(sample.mismatch(), "");
}

TEST_F(Modes, TheQueueIsBoundedAndADeclinedPlanAsksAgain) {
  use_gated_worker();
  std::vector<Plan> plans;
  for (int64_t columns = 2; columns < 72; ++columns)
    plans.emplace_back(transposition(columns, 2).text(), background);
  EXPECT_THAT(plans.back().stages().front().reason, HasSubstr("room"));
  open_gate();
  wait();
  EXPECT_EQ(counted(&Stats::compiles), 64);

  expect_right(transposition(71, 2), plans.back());
  wait();
  EXPECT_EQ(plans.back().tier(), Backend::mlir);
}

TEST_F(Modes, CacheOnlyUsesWhatWasWarmed) {
  const Case c = transposition(7);
  const Options cached{.mode = Mode::cache_only};
  const Options cached_mlir{.backend = Backend::mlir, .mode = Mode::cache_only};
  const Plan plan(c.text(), cached);
  plan.wait();
  expect_right(c, plan);
  EXPECT_THAT(plan.stages().front().reason, HasSubstr("cache-only"));
  EXPECT_THAT([&] { Plan(c.text(), cached_mlir); }, Fails(REAXIS_ERROR_UNAVAILABLE, "cache-only"));
  EXPECT_EQ(counted(&Stats::compiles), 0);

  warm(c.text(), background);
  wait();
  clear_cache(REAXIS_CACHE_MEMORY);
  EXPECT_EQ(Plan(c.text(), cached_mlir).tier(), Backend::mlir);
  expect_right_one_shot(c, cached);
  EXPECT_EQ(counted(&Stats::one_shot_generic_calls), 0);
}

TEST_F(Modes, EachFormCompilesOnceWhateverItsFactors) {
  Case c = Case("f32", {17, 33}).permute({1, 0});
  const Plan plan(c.text(), {.backend = Backend::mlir, .scaled = true});
  expect_right(c.with(2, 0), plan);
  expect_right(c.with(3, 0), plan);
  EXPECT_EQ(counted(&Stats::compiles), 1);
  expect_right(c.with(3, 1), plan);
  expect_right(c.with(4, 0.5), plan);
  EXPECT_EQ(counted(&Stats::compiles), 2);
}

TEST_F(Modes, OneShotCallsCompileWhatRepeatsOrIsLarge) {
  expect_right_one_shot(transposition(7));
  wait();
  EXPECT_EQ(counted(&Stats::compiles), 0);
  for (int call = 0; call < 20; ++call)
    expect_right_one_shot(transposition(7));
  wait();
  EXPECT_EQ(counted(&Stats::compiles), 1);
  const uint64_t generic_calls = counted(&Stats::one_shot_generic_calls);
  expect_right_one_shot(transposition(7));
  EXPECT_EQ(counted(&Stats::one_shot_generic_calls), generic_calls);

  const Numbers shape{16 << 20};
  std::vector<uint8_t> src(shape[0]), dst(shape[0]);
  flip({src.data(), REAXIS_U8, 1, shape.data()}, {dst.data(), REAXIS_U8, 1, shape.data()}, {0});
  wait();
  EXPECT_EQ(counted(&Stats::compiles), 2);
}

TEST_F(Modes, EverySequenceLengthSharesOneKernelAndNoCallWaits) {
  use_gated_worker();
  std::vector<uint16_t> src(4096 * 4), dst(src.size());
  const auto decode = [&](int64_t length) {
    const Numbers from{1, 2, length, 2}, to{1, 2, 2, length};
    apply({src.data(), REAXIS_BF16, 4, from.data()}, {dst.data(), REAXIS_BF16, 4, to.data()},
          "transpose(-1,-2)");
  };
  for (int64_t length = 1; length <= 100; ++length)
    decode(length);
  open_gate();
  wait();
  for (int64_t length = 101; length <= 4096; ++length)
    for (int layer = 0; layer < (length < 200 ? 64 : 1); ++layer)
      decode(length);
  wait();
  EXPECT_EQ(counted(&Stats::compiles), 1);
  EXPECT_EQ(counted(&Stats::one_shot_generic_calls), 100);

  // A length that then dominates gets a kernel of its own.
  for (int call = 0; call < 2000; ++call)
    decode(77);
  wait();
  EXPECT_EQ(counted(&Stats::compiles), 2);
}

TEST_F(Modes, FamiliesSeeThroughReshapesViewsAndEachOther) {
  const std::vector<std::function<Case(int64_t)>> families{
      [](int64_t n) { return Case("f32", {2, n, 6}).reshape({2, n, 2, 3}).permute({0, 2, 1, 3}); },
      [](int64_t n) { return Case("f32", {3, n, 6}).reshape({3, n, 2, 3}).permute({0, 2, 1, 3}); },
      [](int64_t n) { return Case("i16", {n, 3}).strided({2, 2 * n}).flip({1}); },
      [](int64_t n) { return Case("i8", {3, n}).strided({100, -1}).flip({0}).into({128, 2}); },
      [](int64_t n) { return Case("u8", {n, n + 1}).permute({1, 0}).reshape({n * (n + 1)}); }};
  for (int64_t n = 2; n < 40; ++n)
    for (const auto &family : families)
      expect_right_one_shot(family(n), {.backend = Backend::mlir, .mode = Mode::block});
  EXPECT_LE(counted(&Stats::compiles), 3 * families.size());
}

TEST_F(Modes, FamiliesSeeThroughReshapesThatSplitOrMergeTheVaryingAxis) {
  const std::vector<std::function<Case(int64_t)>> families{
      [](int64_t n) { return Case("u8", {2 * n}).reshape({n, 2}).flip({1}).permute({1, 0}); },
      [](int64_t n) {
        return Case("f32", {n, n + 1, 2, 3})
            .permute({0, 2, 1, 3})
            .reshape({2 * n, n + 1, 3})
            .permute({0, 2, 1})
            .reshape({n, 2, 3, n + 1});
      }};
  for (int64_t n = 2; n < 20; ++n)
    for (const auto &family : families)
      expect_right_one_shot(family(n), {.backend = Backend::mlir, .mode = Mode::block});
  EXPECT_LE(counted(&Stats::compiles), 3 * families.size());
}

TEST_F(Modes, AFamilyThatNoSymbolDescribesIsStillRight) {
  for (int64_t n = 1; n < 24; n += 2)
    expect_right_one_shot(
        Case("u8", {2, 3 * n}).permute({1, 0}).reshape({2, n, 3}).permute({2, 1, 0}));
  for (int round = 0; round < 200; ++round) {
    const int64_t rows = random.between(1, 4), columns = 6 * random.between(1, 3);
    const int64_t group = random.pick<int64_t>({1, 2, 3, 6});
    expect_right_one_shot(
        Case("u8", {rows, columns}).reshape({rows, columns / group, group}).permute({2, 0, 1}),
        {.mode = Mode::cache_only});
  }
}

TEST_F(Modes, ThreadsRaceThroughOneShotCallsUnderATinyLimit) {
  set_setting("memory_limit", "16K");
  std::vector<std::jthread> threads(4);
  for (uint64_t seed = 0; seed < threads.size(); ++seed)
    threads[seed] = std::jthread([seed] {
      Random own(seed);
      for (int round = 0; round < 200; ++round) {
        const Case c = transposition(own.between(2, 20));
        const Sample sample(c, own);
        const Numbers to = c.output_shape();
        permute({const_cast<std::byte *>(sample.src()), REAXIS_U32, 2, c.shape.data()},
                {sample.dst(), REAXIS_U32, 2, to.data()}, {1, 0});
        EXPECT_EQ(sample.mismatch(), "") << c;
      }
    });
}

TEST_F(Modes, AnExtentShorterThanTheTileRunsTheGenericKernel) {
  const auto runs_generic = [&](int64_t rows) {
    const uint64_t before = stats().one_shot_generic_calls;
    expect_right_one_shot(transposition(64, rows), {.mode = Mode::block});
    return stats().one_shot_generic_calls > before;
  };
  // Three shapes make a kernel with `?` rows, which then serves every other.
  for (const int64_t rows : {101, 102, 103, 104})
    runs_generic(rows);
  EXPECT_FALSE(runs_generic(105));
  EXPECT_TRUE(runs_generic(3));
  EXPECT_FALSE(runs_generic(106));
}

} // namespace
} // namespace reaxis::test

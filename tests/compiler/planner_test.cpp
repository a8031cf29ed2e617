// What the planner offers, without compiling it.

#include "compiler/planner/model_planner.h"
#include "compiler/planner/portfolio.h"
#include "runtime/core/support/error.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

using compiler::Regime;
using core::parse_problem;
using core::Side;

const core::Target target = core::parse_target("x86-64-v3");

std::string regime_of(std::string_view problem) {
  return to_string(
      compiler::ModelPlanner(parse_problem(problem), compiler::model_for(target)).regime());
}

TEST(Regime, GoesBySizeAndShape) {
  EXPECT_EQ(regime_of("bytes16 [12:256:32768, 128:3072:256, 16:16:16]"), "l2, rows");
  EXPECT_EQ(regime_of("bytes4 [100000:4:12, 3:400000:4]"), "near, channels");
  EXPECT_EQ(regime_of("bytes4 [1008:4:4032, 1008:4032:4]"), "far, lined");
  EXPECT_EQ(regime_of("bytes4 [1024:4:4096, 1024:4096:4]"), "far, lined, crowded");
  EXPECT_EQ(regime_of("bytes4 [3001:4:12004, 3001:12004:4]"), "memory, ragged");
  EXPECT_EQ(regime_of("bytes4 [1023:4:4092, 1023:4092:4]"), "far, ragged, crowded");
  EXPECT_EQ(regime_of("f32 [64:4:256, 64:256:4] accumulate"), "l2, accumulating");
}

TEST(Regime, RowsNearAPowerOfTwoShareSetsToo) {
  const auto crowd = [](int pitch_bytes) {
    const core::Problem problem =
        parse_problem(core::concat("bytes4 [16:4:4096, 1024:", pitch_bytes, ":4]"));
    return core::rows_per_set(problem, {16, 32}, Side::src, 4096);
  };
  EXPECT_EQ(crowd(4096), 32);
  EXPECT_EQ(crowd(2048), 16);
  EXPECT_EQ(crowd(4100), 16); // Sixteen rows go by before they reach the next set.
  EXPECT_EQ(crowd(4160), 1);
}

TEST(Guess, WalksItsTilesAlongTheOnlyCrowdedSide) {
  const auto innermost_loop = [](std::string_view problem) {
    return compiler::ModelPlanner(parse_problem(problem), compiler::model_for(target))
        .plan()
        .schedules.front()
        .tile_order.back();
  };
  EXPECT_EQ(innermost_loop("bytes4 [512:4:812, 203:2048:4]"), 0U);
  EXPECT_EQ(innermost_loop("bytes4 [198:4:8192, 2048:792:4]"), 1U);
}

TEST(Machines, ARowIsChosenByThePrivateCachesAndLendsItsStyles) {
  const auto rows = [](std::string_view text) {
    return compiler::model_for(core::parse_target(text)).rows;
  };
  const auto known = rows("x86-64-v4 l1=49152 l2=1310720 l3=12582912");
  EXPECT_EQ(known.front()->name, "Intel Ice Lake");
  EXPECT_EQ(rows("x86-64-v4 l1=48K l2=2M l3=300M").front()->name, "Intel Ice Lake");
  EXPECT_EQ(rows("x86-64-v4 l1=32K l2=1M l3=33M").front()->name, "Intel Skylake-SP");
  EXPECT_EQ(rows("x86-64-v4 l1=32K l2=1M l3=32M").size(), known.size());
  EXPECT_EQ(rows("x86-64-v4 l1=48K l2=1M").front()->name, "AMD Zen 3");
  EXPECT_EQ(rows("x86-64-v3 l2=256K").front()->name, "AMD Zen 3");
  EXPECT_EQ(rows("aarch64 l1=49152 l2=1310720").front()->name, "AMD Zen 3");
  EXPECT_THAT(rows("x86-64-v3"), testing::UnorderedElementsAreArray(known));
}

TEST(Machines, AVastLastLevelIsNotCountedOn) {
  const auto home = [](double traffic_bytes, std::string_view text) {
    return compiler::home_of(traffic_bytes, core::parse_target(text).caches);
  };
  EXPECT_EQ(home(40 << 20, "x86-64-v4 l3=300M"), Regime::Home::memory);
  EXPECT_EQ(home(20 << 20, "x86-64-v4 l3=300M"), Regime::Home::far);
}

TEST(Machines, EveryRegimeHasAStyleThatServesAnyCall) {
  for (const compiler::MachineRow *row : compiler::model_for(target).rows) {
    for (size_t index = 0; index < Regime::count; ++index) {
      const bool accumulates = Regime::at(index).shape == Regime::Shape::accumulating;
      EXPECT_TRUE(std::ranges::any_of(compiler::find_styles(row->styles[index]),
                                      [&](auto &style) {
                                        using enum core::Schedule::Stores;
                                        return style.stores != streamed &&
                                               !(accumulates && style.stores == staged);
                                      }))
          << row->name << ": " << to_string(Regime::at(index));
    }
  }
}

TEST(Machines, NoStyleGivesAFlawedScheduleWhereAPointReadsSeveralElements) {
  for (const char *machine :
       {"x86-64-v3 l2=512K", "x86-64-v4 l2=1M", "x86-64-v4 l1=48K l2=1280K"}) {
    for (const int64_t side : {128, 1024, 1027, 2048, 8192}) {
      for (const std::string &text : {core::concat("u4 [", side, ":1:", side, ", ", side, ":",
                                                   2 * side, ":1] halves[2:", side, ":0]"),
                                      core::concat("f32 [", side, ":4:", 4 * side, ", ", side, ":",
                                                   8 * side, ":4] sum[2:", 4 * side, ":0]")}) {
        const core::Problem problem = parse_problem(text);
        const compiler::ModelPlanner planner(problem,
                                             compiler::model_for(core::parse_target(machine)));
        for (const core::Schedule &schedule : planner.plan().schedules)
          EXPECT_EQ(core::find_flaw(schedule, problem), std::nullopt) << text << " on " << machine;
      }
    }
  }
}

TEST(Portfolio, TakesWhatSharesCodeAfterItsPiecesAreUsedUp) {
  const core::Problem problem = parse_problem("bytes4 [64:4:256, 64:256:4]");
  compiler::Portfolio portfolio;
  const auto offer = [&](std::string_view text) {
    return portfolio.offer(core::parse_schedule(text, problem), 2);
  };
  EXPECT_TRUE(offer("tile(4,4)"));
  EXPECT_FALSE(offer("tile(4,4)"));
  EXPECT_TRUE(offer("tile(4,8)"));
  EXPECT_FALSE(offer("tile(8,8)"));
  EXPECT_TRUE(offer("tile(4,4) block(32,8) prefetch(src)"));
  EXPECT_EQ(portfolio.schedules().size(), 3U);
}

} // namespace
} // namespace reaxis::test

// What schedule text means, and why an illegal schedule is refused.

#include "runtime/core/kernel/schedule.h"
#include "runtime/core/support/error.h"

#include <gmock/gmock.h>

namespace reaxis::core {
namespace {

constexpr const char *transpose = "bytes4 [100:4:8192, 2048:400:4]";

std::string reprint(std::string_view text) {
  return to_string(parse_schedule(text, parse_problem(transpose)));
}

void expect_refusal(std::string_view text, const char *cause, const char *problem = transpose) {
  EXPECT_THAT([&] { parse_schedule(text, parse_problem(problem)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(cause)))
      << text;
}

TEST(ScheduleText, FieldsLeftOutTakeTheirSimplestValue) {
  EXPECT_EQ(reprint("tile(4,8)"),
            "vector(16) tile(4,8) panel(4,8) block(4,8) tile_order(0,1) panel_order(0,1) "
            "block_order(0,1) tails(overlap) stores(cached) prefetch()");
  EXPECT_THAT(reprint("tile(4,16) stores(streamed)"),
              testing::EndsWith(" otherwise(" + reprint("tile(4,16) stores(staged)") + ")"));
}

TEST(ScheduleText, SurvivesCaseCommentsAndWindowsFiles) {
  EXPECT_EQ(
      reprint("\xEF\xBB\xBF# mine\r\nTILE (4, 8)\t# stores(staged)\r\nPrefetch(dst, src)\r\n"),
      reprint("tile(4,8) prefetch(src,dst)"));
}

TEST(ScheduleText, RefusalsNameTheCause) {
  expect_refusal("tiles(4,8)", "unknown field 'tiles'");
  expect_refusal("tile(4,8) tile(4,8)", "tile is given twice");
  expect_refusal("vector(24)", "valid: 16, 32, 64");
  expect_refusal("tile(4)", "tile has 1 sizes, but the problem has 2 loops");
  expect_refusal("tile(0,8)", "tile size 0 of loop 0 is out of range (valid: 1 to 100)");
  expect_refusal("tile(4,8) panel(8,8) block(4,8)", "block size 4 of loop 0 is out of range");
  expect_refusal("tile(4,8) panel(6,8)", "nor a multiple of the tile's 4");
  expect_refusal("block_order(0,0)", "block_order must name each of the problem's 2 loops once");
  expect_refusal("tile(64,64)", "too large to unroll");
  expect_refusal("stores(fast)", "cached, streamed, staged");
  expect_refusal("tile(4,8) stores(streamed)", "whole, aligned cache lines");
  expect_refusal("panel(100,2048) stores(staged)", "too large to stage");
  expect_refusal("block(2048,50) stores(staged)", "destination rows is too large to stage",
                 "bytes4 [2048:4:400, 100:8192:4]");
  expect_refusal("stores(staged) prefetch(dst)", "cannot have prefetch(dst)");
  expect_refusal("otherwise()", "and only with those");
  expect_refusal("least_bytes(64)", "otherwise(...) goes with");
  expect_refusal("least_bytes(3) otherwise(least_bytes(2) otherwise(least_bytes(1) otherwise()))",
                 "nests at most 2 deep");
  expect_refusal("tile(4,16) stores(streamed) otherwise(tile(1))", "otherwise: tile has 1 sizes");
  expect_refusal("tails(overlap)", "accumulate twice", "f32 [9:4:4] accumulate");
  expect_refusal("stores(staged)", "needs stores(cached)", "f32 [9:4:4] accumulate");
}

} // namespace
} // namespace reaxis::core

// Cuts, operands, strides at the call and work in one buffer, through the public API.

#include "tests/runtime/fixture.h"

#include <numeric>

namespace reaxis::test {
namespace {

using StepCalls = RuntimeTest;

TEST_F(StepCalls, BuildersAndTextAgree) {
  const Request built = Request(REAXIS_U8, {dynamic, 6})
                            .slice(1, 4, 0, -2)
                            .pad({1, 0}, {0, 1}, 114)
                            .pad({0, 1}, {0, 0}, Padding::reflect)
                            .roll(-3, 0)
                            .broadcast({2, -1, -1})
                            .repeat(3, -1)
                            .bitcast(REAXIS_I16)
                            .cast(REAXIS_F32)
                            .scale({2, 3}, 0)
                            .divide(255)
                            .offset({1, -1}, 0)
                            .round()
                            .clip(-1, 7)
                            .append("pad_to(4, axis=2)");
  const Request parsed("u8[?,6] slice(:, 4:0:-2) pad((1,0),(0,1), value=114) "
                       "pad((0,0),(1,0), mode=reflect) roll(-3, axis=0) broadcast(2,?,?) "
                       "repeat(3, axis=2) bitcast(i16) cast(f32) scale([2,3], axis=0) divide(255) "
                       "offset([1,-1], axis=0) round() clip(-1,7) pad_to(4, axis=2)");
  EXPECT_EQ(built.text(), parsed.text());
  EXPECT_THAT(built.output_shape({5, 6}), testing::ElementsAre(2, 6, 8));
}

TEST_F(StepCalls, OperandsAndStridesComeWithTheCall) {
  const Request request("u8[?,2]{?,1} cast(f32) scale($s, axis=1) pad((0,1),(0,0), value=-1)");
  ASSERT_EQ(request.operands().size(), 1);
  EXPECT_EQ(request.operands().front().name, "s");
  const uint8_t rows[] = {1, 2, 99, 3, 4};
  float factors[] = {10, 100};
  const int64_t length = 2;
  const Operand operands[] = {{"s", {factors, REAXIS_F32, 1, &length}}};
  for (const Backend backend : {Backend::generic, Backend::mlir}) {
    const Plan plan(request, {.backend = backend});
    float result[6] = {};
    plan(rows + 3, result, {.extents = {2}, .strides_bytes = {-3}, .operands = operands});
    EXPECT_THAT(result, testing::ElementsAre(30, 400, 10, 200, -1, -1));
    EXPECT_THROW(plan(rows, result, {.extents = {2}, .strides_bytes = {3}}), Error);
    EXPECT_THROW(plan(rows, result, {.extents = {2}, .operands = operands}), Error);
    EXPECT_THAT(result, testing::ElementsAre(30, 400, 10, 200, -1, -1));
  }
}

TEST_F(StepCalls, OneBufferIsTransposedOnTwoThreads) {
  const Plan plan("i32[?,?] transpose()", {.threads = 2, .one_buffer = true});
  for (const auto &[rows, columns] :
       {std::pair<int64_t, int64_t>{1100, 1100}, {1201, 997}, {3, 5}}) {
    std::vector<int32_t> data(rows * columns), expected(data.size());
    std::iota(data.begin(), data.end(), 0);
    const std::vector<int32_t> before = data;
    for (const int32_t index : before)
      expected[index % columns * rows + index / columns] = index;
    plan(data.data(), data.data(), {.extents = {rows, columns}});
    EXPECT_TRUE(data == expected) << rows;
    plan.inverse()(data.data(), data.data(), {.extents = {rows, columns}});
    EXPECT_TRUE(data == before) << rows;
  }
}

} // namespace
} // namespace reaxis::test

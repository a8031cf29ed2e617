// Each refusal names its cause and writes nothing.

#include "tests/differential/tier_test.h"

namespace reaxis::test {
namespace {

auto refuses(const std::string &words, reaxis_status status = REAXIS_ERROR_INPUT) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::status, status),
                     testing::Property(&Error::what, testing::HasSubstr(words))));
}

TEST_P(TierTest, RefusesBadRequests) {
  const std::tuple<const char *, const char *, reaxis_status> rows[] = {
      {"f32[2,3,4] flip(0,0,1)", "axis 0 is repeated", REAXIS_ERROR_INPUT},
      {"f32[2,3,4] flip(3,0,1)", "axis 3 is out of range", REAXIS_ERROR_AXIS},
      {"f32[1,2,3,4] permute(0,2,1)", "axis 3 is missing", REAXIS_ERROR_INPUT},
      {"f32[2,-3]", "negative extent -3", REAXIS_ERROR_INPUT},
      {"f32[4294967296,4294967296]", "overflows", REAXIS_ERROR_INPUT},
      {"f32[2,3] reshape(7)", "has 6 elements, but [7] has 7", REAXIS_ERROR_INPUT},
      {"f32[2,3] into{0,4}", "axis 0 has a zero stride", REAXIS_ERROR_INPUT},
      {"u4[2,3] pad((0,0),(0,1), value=16)", "u4 cannot hold", REAXIS_ERROR_INPUT},
  };
  for (const auto &[request, words, status] : rows)
    EXPECT_THAT([&] { plan(request); }, refuses(words, status)) << request;
}

TEST_P(TierTest, RefusesBadCalls) {
  const std::vector<std::byte> before = counting("f32", 32);
  std::vector<std::byte> memory = before;
  std::byte *const src = memory.data(), *const dst = src + 64;
  const int64_t wide[] = {2, 3}, tall[] = {3, 2};
  const Tensor source{src, REAXIS_F32, 2, wide};

  const TestedPlan transpose = plan("f32[2,3] transpose()");
  const Plan &checked = transpose;
  EXPECT_THAT([&] { checked(source, {dst, REAXIS_F32, 2, wide}); },
              refuses("destination has shape [2,3]"));
  EXPECT_THAT([&] { checked(source, {dst, REAXIS_I32, 2, tall}); },
              refuses("i32", REAXIS_ERROR_TYPE));
  EXPECT_THAT([&] { transpose(src, src + 23); }, refuses("overlap"));
  EXPECT_THAT([&] { plan("f32[3,3]{20,4} transpose() into{20,4}")(src, src); }, refuses("overlap"));

  const TestedPlan dynamic = plan("f32[?,3] into{8,4}");
  EXPECT_THAT([&] { dynamic(src, dst, {.extents = {2}}); }, refuses("overlaps itself"));
  EXPECT_THAT([&] { dynamic(src, dst, {.extents = {-2}}); }, refuses("negative"));
  EXPECT_THAT([&] { dynamic(src, dst, {.extents = {INT64_MAX}}); }, refuses("overflows"));
  EXPECT_EQ(memory, before);
}

TEST_P(TierTest, RefusesToReverseWhatCannotBe) {
  EXPECT_THAT([&] { plan("f32[4] cast(f16)").inverse(); }, refuses("arithmetic"));
  for (const char *request : {"i32[4] flip(0)", "bool[4] flip(0)"})
    EXPECT_THAT([&] { plan(request).adjoint(); }, refuses("no gradient", REAXIS_ERROR_TYPE));
}

} // namespace
} // namespace reaxis::test

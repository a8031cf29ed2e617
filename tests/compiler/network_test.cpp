// Each kind of shuffle network gives the reference's bytes on each target, and touches nothing
// before the first element of a tensor or after its last.

#include "compiler/driver/explain.h"
#include "compiler/planner/model_planner.h"
#include "tests/compiler/schedule_check.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

using core::BackendId;
using core::Problem;
using testing::HasSubstr;
using testing::Not;

/// With the planner's tile, and both tensors against a guard page: first behind, then in front.
void check_on_every_target(const std::vector<Case> &cases) {
  Random random(1);
  for (const Case &c : cases)
    for (const core::Target &target : every_target())
      for (const auto against : {Placement::Against::back, Placement::Against::front})
        check_schedules(BackendId::mlir, target, c, random,
                        [](const Problem &problem, const core::Target &target) {
                          return compiler::ModelPlanner(problem, compiler::model_for(target))
                              .plan()
                              .schedules.front();
                        },
                        {.src_placement = Placement{against}, .dst_placement = Placement{against}});
}

TEST(Network, ReadsAcrossGaps) {
  check_on_every_target({
      Case("u8", {3, 70, 3}).strided({280, 4, 1}).flip({2}),
      Case("u8", {2, 75, 3}).strided({300, 4, 1}).permute({2, 0, 1}).cast("f32"),
      Case("u8", {3, 131}).strided({393, 3}),
      Case("u8", {131}).strided({-3}),
      Case("f32", {3, 37}).strided({512, 8}),
      Case("i16", {21, 40}).strided({160, 4}).permute({1, 0}),
      Case("f64", {37}).strided({24}).cast("f32"),
  });
}

TEST(Network, LeavesTheGapsOfADestinationAlone) {
  check_on_every_target({
      Case("u8", {3, 70, 3}).into({280, 4, 1}),
      Case("u8", {3, 70}).permute({1, 0}).into({4, 1}),
      Case("f32", {3, 37}).into({512, 8}),
      Case("u8", {90}).strided({3}).cast("f16").into({6}),
      Case("f32", {50}).into({12}).with(1, 1),
  });
}

TEST(Network, MovesOddPixelsAndShortAxes) {
  check_on_every_target({
      Case("u8", {21, 37, 3}).flip({1}).permute({1, 0, 2}),
      Case("u16", {13, 19, 3}).permute({1, 0, 2}),
      Case("u8", {3, 67, 3}).flip({1}),
      Case("u8", {70, 3}).permute({1, 0}),
      Case("u8", {4, 70}).permute({1, 0}),
      Case("i16", {6, 70}).permute({1, 0}),
      Case("f32", {5, 5, 5, 5}).permute({3, 2, 1, 0}),
      Case("u8", {7, 5, 9, 3, 6}).permute({3, 1, 4, 0, 2}),
      Case("i8", {3, 70, 3, 3}).permute({0, 2, 3, 1}),
  });
}

TEST(Network, ConvertsOnEitherSideOfTheShuffles) {
  check_on_every_target({
      Case("f32", {2, 150}).permute({1, 0}).scale(32767).cast("i16"),
      Case("f32", {37, 21}).permute({1, 0}).cast("bf16"),
      Case("f32", {3, 70}).permute({1, 0}).cast("u8"),
      Case("i8", {19, 70}).permute({1, 0}).cast("f32"),
  });
}

std::string assembly(const char *problem, const char *target) {
  return compiler::print_listing(
      {core::parse_problem(problem), core::parse_target(target), BackendId::mlir}, "asm");
}

TEST(Network, UsesWhatItsTargetHas) {
  const char *drops_alpha = "bytes1 [640:4:3, 3:-1:1]";
  EXPECT_THAT(assembly(drops_alpha, "x86-64-v4+avx512vbmi"),
              testing::ContainsRegex("vperm(i2|t2)?b"));
  EXPECT_THAT(assembly(drops_alpha, "x86-64-v4"), Not(testing::ContainsRegex("vperm(i2|t2)?b")));
  EXPECT_THAT(assembly(drops_alpha, "x86-64-v3"), HasSubstr("vperm"));
  EXPECT_THAT(assembly("bytes1 [640:3:4, 3:1:1]", "x86-64-v4+avx512vbmi"), HasSubstr("{%k"));
  EXPECT_THAT(assembly("bytes1 [3:1:640, 640:3:1]", "aarch64"), HasSubstr("ld3"));
  EXPECT_THAT(assembly("bytes1 [640:1:3, 3:640:1]", "aarch64"), HasSubstr("st3"));
}

} // namespace
} // namespace reaxis::test

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/support/scanner.h"
#include "tests/core/refusal.h"
#include "tests/support/random.h"

namespace reaxis::core {
namespace {

std::string problems_of(std::string_view request, CallForm form = {}) {
  return join(normalise(parse_request(request), form).stages, " | ",
              [](const Stage &stage) { return to_string(stage.problem); });
}

TEST(Normalise, GivesTheCanonicalNest) {
  const std::pair<const char *, const char *> rows[] = {
      {"f32[4,3] transpose()", "bytes4 [3:4:16, 4:12:4]"},
      {"i32[1,2,2,1,3] permute(4,0,3,1,2)", "bytes4 [3:4:16, 4:12:4]"},
      {"f32[2,2,1,1] permute(0,2,3,1)", "bytes16 []"},
      {"u8[5,7,4] permute(1,0,2)", "bytes4 [7:4:20, 5:28:4]"},
      {"bytes3[5] flip(0)", "bytes1 [5:-3:3, 3:1:1]"},
      {"f64[2,3] flip(0,1)", "bytes8 [6:-8:8]"},
      {"u8[6] into{-1}", "bytes1 [6:-1:1]"},
      {"u8[6]{-1} into{-1}", "bytes2 [3:2:2]"},
      {"f32[64,2]{0,0} transpose()", "bytes4 [128:0:4]"},
      {"bf16[1,8,?,128] transpose(-1,-2)", "bytes2 [8:256*?0:256*?0, 128:2:2*?0, ?0:256:2]"},
      {"f32[?,?,2]", "bytes8 [?0*?1:8:8]"},
      {"u8[?,4,3] flip(2) permute(2,0,1) cast(f32) scale(0.5)",
       "u8 [3:-1:16*?0, 4*?0:3:4] cast(f32) scale"},
      {"f32[2,0,2] transpose()", ""},
  };
  for (const auto &[request, problem] : rows)
    EXPECT_EQ(problems_of(request), problem) << request;
}

TEST(Normalise, FusesWheneverTheAxesLineUp) {
  const std::pair<const char *, size_t> rows[] = {
      {"f32[1,256,128,128] reshape(1,64,2,2,128,128) permute(0,1,4,2,5,3) reshape(1,64,256,256)",
       1},
      {"u8[2,3] transpose() reshape(2,3)", 1},
      {"u8[2,3] transpose() reshape(2,3) flip(0,1)", 1},
      {"u8[2,3,5] permute(1,0,2) reshape(2,3,5) permute(2,0,1)", 1},
      {"u8[4,6] transpose() reshape(2,12) flip(1) reshape(12,2) transpose()", 1},
      {"u8[2,3] transpose() reshape(2,3) transpose() reshape(6) reshape(3,2) transpose()", 1},
      {"u8[2,3]{100,1} reshape(3,2) transpose() into{1,2}", 1},
      {"u8[?,6] transpose() reshape(2,-1) transpose()", 1},
      {"u8[2,3] transpose() reshape(2,3) transpose()", 2},
      {"u8[2,3] transpose() reshape(2,3) into{8,1}", 2},
      {"u8[?,4] transpose() reshape(?0,4) transpose()", 2},
  };
  for (const auto &[request, count] : rows)
    EXPECT_EQ(normalise(parse_request(request)).stages.size(), count) << request;
}

TEST(Normalise, AChainFollowedByItsInverseIsOneCopy) {
  test::Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const Request request = parse_request(test::random_case(random, {.strides = false}).text());
    std::string text = to_string(request);
    const Request undone = inverse(request);
    for (const Step &step : undone.steps())
      text += " " + to_string(step);
    ASSERT_EQ(problems_of(text), problems_of(to_string(request.input()))) << text;
  }
}

TEST(Normalise, StagesAlternateBetweenTwoWorkspaces) {
  const Program program = normalise(parse_request(
      "i16[2,3] transpose() reshape(2,3) transpose() reshape(2,3) transpose() reshape(2,3) "
      "transpose() cast(f64)"));
  using Role = Buffer::Role;
  const auto is = [](Role role, int64_t bytes) {
    return testing::FieldsAre(role, bytes, testing::IsEmpty(), 0);
  };
  EXPECT_THAT(program.buffers,
              testing::ElementsAre(is(Role::source, 0), is(Role::destination, 0),
                                   is(Role::workspace, 12), is(Role::workspace, 12)));
  std::vector<std::pair<BufferId, BufferId>> route;
  for (const Stage &stage : program.stages) {
    route.emplace_back(stage.reads.buffer, stage.writes.buffer);
    EXPECT_EQ(stage.problem.epilogue.has_value(), stage.writes.buffer == 1);
  }
  EXPECT_EQ(route, (decltype(route){{0, 2}, {2, 3}, {3, 2}, {2, 1}}));
}

TEST(Normalise, InPlaceGoesThroughAWorkspace) {
  EXPECT_EQ(problems_of("f32[4,3] transpose()", {.in_place = true}),
            "bytes4 [3:4:16, 4:12:4] | bytes16 [3:16:16]");
}

TEST(Normalise, PlacesScalesAndAlpha) {
  EXPECT_EQ(problems_of("u8[] scale(0.5) cast(f32)"), "u8 [] cast(f32) scale");
  EXPECT_EQ(problems_of("f32[] cast(f16) cast(f32)"), "f32 [] cast(f16) cast(f32)");
  EXPECT_EQ(problems_of("f32[] scale(2)", {.scaled = true, .accumulate = true}),
            "f32 [] scale accumulate");
  EXPECT_EQ(problems_of("f32[] cast(f16)", {.scaled = true, .alpha_first = true}),
            "f32 [] scale cast(f16)");
  const Factors factors =
      normalise(parse_request("f32[] scale(3) cast(f16)"), {.scaled = true}).stages[0].factors;
  EXPECT_THAT(factors.values, testing::ElementsAre(3.0, 1.0));
  EXPECT_EQ(factors.alpha_index, 1u);
  EXPECT_THAT([] { problems_of("bytes3[2]", {.accumulate = true}); },
              refuses("opaque", Fault::type));
}

TEST(Normalise, AWaitingScaleMultipliesInAFloatThatHoldsItsOperand) {
  const std::pair<const char *, const char *> rows[] = {
      {"u8[] scale(2) scale(3) cast(bf16)", "u8 [] cast(bf16) scale scale"},
      {"i16[] scale(2) cast(f32)", "i16 [] cast(f32) scale"},
      {"i16[] scale(2) cast(f16)", "i16 [] cast(f64) scale cast(f16)"},
      {"u32[] scale(2) cast(f32)", "u32 [] cast(f64) scale cast(f32)"},
      {"i64[] scale(2) cast(f64)", "i64 [] cast(f64) scale"},
      {"u8[] scale(2) cast(i32)", "u8 [] cast(f64) scale cast(i32)"},
      {"u8[] scale(2) cast(u8)", "u8 [] scale"},
      {"u8[] scale(2) cast(u8) cast(u8) cast(f32)", "u8 [] scale cast(f32)"},
      {"u8[] scale(2) scale(3) cast(u8)", "u8 [] cast(f64) scale scale cast(u8)"},
  };
  for (const auto &[request, problem] : rows)
    EXPECT_EQ(problems_of(request), problem) << request;
  EXPECT_EQ(problems_of("u8[] scale(2) cast(u8)", {.scaled = true}), "u8 [] scale scale");
  EXPECT_EQ(problems_of("u8[] scale(2) cast(u8)", {.accumulate = true}),
            "u8 [] scale cast(u8) accumulate");
}

TEST(Problem, CanonicalFormIsStableAndRoundTrips) {
  test::Random random(2);
  for (int i = 0; i < 3000; ++i) {
    const test::Case c = test::random_case(random, {.arithmetic = i % 2 == 1});
    for (const Stage &stage :
         normalise(parse_request(c.text()), {.accumulate = c.beta != 0.0}).stages) {
      ASSERT_EQ(parse_problem(to_string(stage.problem)), stage.problem) << c;
      ASSERT_EQ(to_string(canonicalise(stage.problem)), to_string(stage.problem)) << c;
    }
  }
}

TEST(Problem, RefusesBadText) {
  EXPECT_THAT([] { parse_problem("bytes4 [3:4]"); }, refuses("expected ':'"));
  EXPECT_THAT([] { parse_problem("bytes4 [-3:4:4]"); }, refuses("negative"));
  EXPECT_THAT([] { parse_problem("f32 [] accumulate scale"); }, refuses("expected the end"));
  EXPECT_THAT([] { parse_problem("bytes4 [] scale"); }, refuses("opaque", Fault::type));
}

TEST(Size, DividesOnlyWhatIsWholeForEveryExtent) {
  const Size rows = Size::symbol(0), columns = Size::symbol(2);
  EXPECT_EQ(to_string(rows * columns * -64), "-64*?0*?2");
  EXPECT_EQ(to_string(-rows), "-?0");
  EXPECT_EQ(divide_exactly(rows * columns * 6, columns * 2), rows * 3);
  EXPECT_EQ(divide_exactly(rows, 2), std::nullopt);
  EXPECT_EQ(divide_exactly(6, rows), std::nullopt);
  EXPECT_THAT([&] { evaluate(rows * 4, {{INT64_MAX}}); }, refuses("overflows"));
  EXPECT_THAT([&] { evaluate(columns, {{1}}); }, refuses("no extent is given for ?2"));
}

TEST(Target, RoundTripsAndOrdersItsLevels) {
  const Target target = parse_target("X86_64-v3 l2=524288");
  EXPECT_EQ(to_string(target), "x86-64-v3 l1=32768 l2=524288 l3=33554432");
  EXPECT_EQ(parse_target(to_string(target)), target);
  EXPECT_EQ(parse_target("x86‑64‑v3, L1=32K, l2=512 KiB\r\n"), target);
  EXPECT_TRUE(target.runs(parse_target("x86-64-v2")));
  EXPECT_FALSE(target.runs(parse_target("x86-64-v4")));
  EXPECT_FALSE(parse_target("aarch64").runs(parse_target("x86-64")));
  EXPECT_THAT([] { parse_target("riscv64"); }, refuses("unknown architecture"));
  EXPECT_THAT([] { parse_target("aarch64 l1=0"); }, refuses("out of range"));
}

TEST(Target, NamesItsExtrasButNotInItsTuningKey) {
  const Target plain = parse_target("x86-64-v4"), extra = parse_target("x86-64-v4 + AVX512VBMI");
  EXPECT_EQ(to_string(extra), "x86-64-v4+avx512vbmi l1=32768 l2=1048576 l3=33554432");
  EXPECT_EQ(parse_target(to_string(extra)), extra);
  EXPECT_EQ(tuning_key(extra), "x86-64-v4 l1=32768 l2=1048576 l3=33554432");
  EXPECT_TRUE(extra.runs(plain));
  EXPECT_FALSE(plain.runs(extra));
  EXPECT_THAT([] { parse_target("x86-64-v4+sve"); }, refuses("'sve' (valid: avx512vbmi)"));
  EXPECT_THAT([] { parse_target("x86-64-v3+avx512vbmi"); }, refuses("(valid: none)"));
}

TEST(Target, ItsTuningKeyNamesTheHighestWholeLevel) {
  Target target = parse_target("x86-64-v3");
  target.features |= feature("avx512f");
  EXPECT_EQ(tuning_key(target), "x86-64-v3 l1=32768 l2=1048576 l3=33554432");
  target.features &= ~feature("movbe");
  EXPECT_EQ(tuning_key(target), "x86-64-v2 l1=32768 l2=1048576 l3=33554432");
}

TEST(BackendId, RoundTrips) {
  for (const char *name : {"auto", "mlir", "halide", "generic"})
    EXPECT_EQ(to_string(parse_backend(name)), name);
  EXPECT_THAT([] { parse_backend("cuda"); }, refuses("unknown back end 'cuda'"));
}

} // namespace
} // namespace reaxis::core

// Cuts, operands, sums and narrow types, on random schedules and through the dialect. The yardstick
// is the generic kernel, which tests/python/test_steps.py holds to an independent reference.

#include "compiler/driver/replay.h"
#include "tests/compiler/job.h"
#include "tests/compiler/schedule_check.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

TEST(Steps, RandomSchedulesOnEveryTarget) {
  Random random(16);
  for (const char *text : jobs_with_steps) {
    const Job job(text, random);
    const Bytes expected = job.expected();
    for (int round = 0; round < scaled(2); ++round) {
      for (const core::Target &target : every_target()) {
        std::string log = core::to_string(target);
        const Bytes result = job.run([&](const core::Problem &problem) {
          const core::Schedule schedule = random_schedule(problem, random);
          log += "\n" + core::to_string(problem) + "\n" + core::to_string(schedule);
          return load_for(problem, schedule, target);
        });
        ASSERT_TRUE(result == expected) << text << "\n" << log;
      }
    }
  }
}

TEST(Steps, AStagedPanelServesItsRepeats) {
  Random random(21);
  const std::pair<const char *, std::string> rows[] = {
      {"bf16[1,70,40] repeat(5, axis=0) transpose(1,2)", "tile(1,8,8) panel(3,16,32)"},
      {"bf16[1,70,40] repeat(5, axis=0) transpose(1,2)", "tile(2,8,8) panel(4,16,32)"},
      {"bf16[1,70,40] repeat(5, axis=0) transpose(1,2)",
       "tile(1,8,8) panel(3,16,32) loads(gathered) prefetch(src)"},
      // It fits only because the repeats take no room.
      {"f32[1,130,70] repeat(8, axis=0) transpose(1,2)", "tile(1,8,8) panel(8,32,64)"},
      {"u8[?,300] broadcast(7,?,300) flip(2) cast(f32)", "tile(1,1,16) panel(3,2,64)"},
      {"u8[1,300] broadcast(7,300) flip(1) cast(f32)", "tile(1,16) panel(3,64) loads(gathered)"},
      {"u8[1,300] repeat(6, axis=0) cast(f32) scale($s, axis=0)", "tile(1,16) panel(3,64)"},
  };
  for (const auto &[text, schedule] : rows) {
    const Job job(text, random);
    const Bytes result = job.run([&](const core::Problem &problem) {
      return load_for(problem, core::parse_schedule(schedule + " stores(staged)", problem),
                      random.pick(every_target()));
    });
    EXPECT_TRUE(result == job.expected()) << text << " " << schedule;
  }
}

TEST(Steps, EachWayDownFromTheDialect) {
  Random random(17);
  for (const char *text : {
           "u8[9,?,4] slice(1::3, :-1, 2::-1) pad((1,2),(0,1),(0,0), value=200) permute(2,0,1)",
           "i16[?,6] slice(-2, ::-2) unslice((2,7), 1, 6:0:-2)",
           "f32[4,?] pad((3,1),(2,4), mode=reflect) roll((-3,7), axis=(0,1))",
           "i64[4,?] pad((4,0),(1,5), mode=wrap) pad((0,0),(2,1), mode=edge)",
           "f16[?,3] pad_to(4, axis=0, value=-inf) pad(to=(11,6), align=center)",
           "c64[1,?] broadcast(2,3,?) repeat(2, axis=2) offset([1,2,3], axis=1) divide(3)",
           "u8[?,16] bitcast(u64) flip(1) bitcast(i16)",
           "c64[3,2] transpose() bitcast(u16)",
           "f32[?,7] divide($s, axis=0) round() clip(-3, $high, axis=1) cast(i8)",
           "u8[4,3] divide(255) normalize(mean=[0.1,0.2,0.3], std=0.3, axis=1) cast(f32)",
           "bf16[3,?,4] scale($s, axis=(2,0)) sum(axis=(0,1))",
           "f16[9,8] unpad((2,3),(1,2), mode=reflect) unpad((1,1),(2,0), mode=wrap)",
           "c128[9,?] unpad((3,2),(0,2), mode=edge)",
           "u8[?,4] bitcast(u4) pad((0,1),(1,0), value=9) transpose() cast(i16)",
           "i8[6,3] bitcast(i4) cast(f32) scale(1.5) cast(i4) transpose() bitcast(u8)",
           "u8[4,?] bitcast(f4e2m1) roll(3, axis=1) bitcast(u8)",
       }) {
    const Job job(text, random);
    const std::string function = compiler::write_tensor_function(job.request);
    for (const workbench::FunctionOptions &options : std::vector<workbench::FunctionOptions>{
             {.lowering = "loops"}, {.first_passes = "reaxis-fuse", .lowering = "loops"}, {}})
      EXPECT_TRUE(job.run(function, options) == job.expected())
          << options.first_passes << " " << options.lowering << "\n"
          << function;
  }
}

TEST(Steps, TheAdjointPassAgreesWithTheAdjointOfARequest) {
  Random random(18);
  for (const std::string text : {
           "f32[?,6] slice(-2::-2, 1) pad((1,2), value=3) roll(1, axis=0)",
           "f32[?,6] slice(:, ::2) pad((0,0),(2,1), mode=reflect) repeat(2, axis=0)",
           "f64[?,1] broadcast(2,?,3) pad_to(4, axis=1) divide([2,4,8], axis=2) offset(1)",
           "f32[?,3] pad(to=(8,3), align=center) sum(axis=1)",
           "c64[3,?] sum(axis=1)",
           "f32[?,2] pad_to(4, axis=0, mode=edge)",
           "f16[2,?] pad(to=(3,12), align=center, mode=reflect)",
           "c64[?,2] pad(to=(8,2), mode=wrap)",
           "f32[?,2] pad(to=(5,2), mode=edge) broadcast(2,5,2)",
           "f32[?,2] broadcast(5,2)",
       }) {
    const Job backward(text + " adjoint()", random);
    const std::string function = compiler::write_tensor_function(core::parse_request(text));
    EXPECT_TRUE(backward.run(function,
                             {.function = "request_adjoint", .first_passes = "reaxis-adjoint"},
                             {5}) == backward.expected())
        << function;
  }
}

TEST(Steps, AReversedRequestKeepsItsExtentsInTheDialect) {
  Random random(20);
  for (const char *text : {
           "i16[?,3] pad_to(4, axis=0) inverse()",
           "u8[2,?] pad(to=(2,8), align=center) inverse()",
           "f32[?] slice(3::-2) adjoint()",
           "f64[?,2] sum(axis=0) adjoint()",
       }) {
    const Job job(text, random);
    const std::string function = compiler::write_tensor_function(job.request);
    for (const char *lowering : {"loops", "reaxis"})
      EXPECT_TRUE(job.run(function, {.lowering = lowering}, {5}) == job.expected()) << function;
  }
}

/// `body` takes `%x` to `%y`.
void expect_import(const char *request, const std::string &from, const std::string &to,
                   const std::string &body) {
  Random random(19);
  const Job job(request, random);
  const std::string function = "func.func @f(%x: tensor<" + from + ">) -> tensor<" + to + "> {" +
                               body + " return %y : tensor<" + to + "> }";
  EXPECT_TRUE(job.run(function, {.lowering = "loops"}) == job.expected()) << function;
  EXPECT_TRUE(job.run(function, {}) == job.expected()) << function;
}

TEST(Steps, ImportedOpsKeepTheirMeaning) {
  expect_import("i8[9,?] slice(1:8:3) pad((1,0),(0,2), value=-7)", "9x?xi8", "4x?xi8", R"(
    %c1 = arith.constant 1 : index
    %v = arith.constant -7 : i8
    %n = tensor.dim %x, %c1 : tensor<9x?xi8>
    %0 = tensor.extract_slice %x[1, 0] [3, %n] [3, 1] : tensor<9x?xi8> to tensor<3x?xi8>
    %y = tensor.pad %0 low[1, 0] high[0, 2] { ^bb0(%i: index, %j: index): tensor.yield %v : i8 }
        : tensor<3x?xi8> to tensor<4x?xi8>)");
  expect_import("f32[3] unslice((2,8), 1, 2:7:2)", "3xf32", "2x8xf32", R"(
    %0 = arith.constant dense<0.0> : tensor<2x8xf32>
    %y = tensor.insert_slice %x into %0[1, 2] [1, 3] [1, 2] : tensor<3xf32> into tensor<2x8xf32>)");
  expect_import("f32[3] reshape(1,3) pad((1,0),(2,3), value=1.5)", "3xf32", "2x8xf32", R"(
    %0 = arith.constant dense<1.5> : tensor<2x8xf32>
    %y = tensor.insert_slice %x into %0[1, 2] [1, 3] [1, 1] : tensor<3xf32> into tensor<2x8xf32>)");
  expect_import("u8[2,3] transpose() reshape(3,1,2) broadcast(3,4,2) cast(f32)", "2x3xi8",
                "3x4x2xf32", R"(
    %0 = tensor.empty() : tensor<3x4x2xf32>
    %y = linalg.generic {indexing_maps = [affine_map<(a, b, c) -> (b, a)>,
                                          affine_map<(a, b, c) -> (a, c, b)>],
                         iterator_types = ["parallel", "parallel", "parallel"]}
        ins(%x : tensor<2x3xi8>) outs(%0 : tensor<3x4x2xf32>) {
      ^bb0(%in: i8, %out: f32):
        %wide = arith.uitofp %in : i8 to f32
        linalg.yield %wide : f32
      } -> tensor<3x4x2xf32>)");
  expect_import("f32[7,3] pad((0,1),(0,0), value=2) reshape(2,4,3) permute(2,0,1)", "7x3xf32",
                "3x2x4xf32", R"(
    %v = arith.constant 2.0 : f32
    %0 = tensor.empty() : tensor<3x2x4xf32>
    %y = linalg.pack %x padding_value(%v : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0]
        inner_tiles = [4] into %0 : tensor<7x3xf32> -> tensor<3x2x4xf32>)");
  expect_import("f32[2,3,4] permute(0,2,1) reshape(8,3) slice(:7)", "2x3x4xf32", "7x3xf32", R"(
    %0 = tensor.empty() : tensor<7x3xf32>
    %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %0
        : tensor<2x3x4xf32> -> tensor<7x3xf32>)");
}

} // namespace
} // namespace reaxis::test

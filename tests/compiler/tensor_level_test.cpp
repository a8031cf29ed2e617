// Runs the tensor level of the dialect, by each of its ways down, against the naive reference.

#include "compiler/driver/replay.h"
#include "tests/support/sample.h"
#include "tools/workbench/function.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

using workbench::FunctionOptions;
using workbench::TensorView;

std::unique_ptr<workbench::Function> compile(std::string_view text,
                                             const FunctionOptions &options) {
  return std::unique_ptr<workbench::Function>(workbench::reaxis_compile_function(text, options));
}

const FunctionOptions ways_down[] = {
    {.lowering = "loops"},
    {.first_passes = "canonicalize", .lowering = "loops"},
    {.first_passes = "reaxis-fuse", .lowering = "loops"},
    {.lowering = "reaxis"},
};

/// Finite, as the tensor level leaves the bits of a NaN open, and wide enough to saturate a byte.
std::vector<std::byte> ordinary_elements(const Type &type, Random &random) {
  std::vector<std::byte> bytes(97 * type.bytes);
  const auto number = [&] { return static_cast<long double>(random.between(-1200, 1200)) / 4; };
  for (size_t offset = 0; offset < bytes.size(); offset += type.bytes)
    encode(type, {number(), type.kind == Type::Kind::complex ? number() : 0}, &bytes[offset]);
  return bytes;
}

Numbers with_opaque_axis(Numbers shape, const core::TensorType &type) {
  if (shape.size() < type.shape.size())
    shape.push_back(type.shape.back().factor);
  return shape;
}

void check_every_way_down(const Case &c, Random &random) {
  const std::string text = compiler::write_tensor_function(core::parse_request(c.text()));
  // Typed buffers are aligned, and a bool in one is 0 or 1.
  SampleOptions sample_options{.src_placement = Placement{}, .dst_placement = Placement{}};
  if (c.type.kind != Type::Kind::opaque)
    sample_options.src_elements = ordinary_elements(c.type, random);

  for (const FunctionOptions &options : ways_down) {
    const auto compiled = compile(text, options);
    const Sample sample(c, random, sample_options);
    const Numbers input = with_opaque_axis(c.shape, compiled->signature().inputs[0]);
    const Numbers output = with_opaque_axis(c.output_shape(), compiled->signature().outputs[0]);
    const TensorView tensors[] = {{const_cast<std::byte *>(sample.src()), input},
                                  {sample.dst(), output}};
    compiled->run(tensors, c.extents());
    EXPECT_EQ(sample.mismatch(), "") << options.first_passes << " " << options.lowering << "\n"
                                     << c << "\n"
                                     << text;
  }
}

TEST(TensorLevel, RandomChains) {
  Random random(7);
  for (int index = 0; index < 40; ++index) {
    Case c = random_case(
        random,
        {.max_elements = 600, .max_rank = 4, .strides = false, .arithmetic = index % 2 == 1});
    check_every_way_down(c.with(1, 0), random);
  }
}

TEST(TensorLevel, Corners) {
  Random random(8);
  for (const Case &c : {
           Case("f32", {}).reshape({1, 1}).permute({1, 0}).reshape({}),
           Case("f32", {2, 0}).dynamic({1}).permute({1, 0}).flip({0}),
           Case("i32", {2, 3}).permute({1, 0}).reshape({2, 3}).permute({1, 0}),
           Case("u8", {9, 5}).scale(0.5).permute({1, 0}).cast("f32"),
           Case("f32", {9, 5}).cast("u8").flip({0}).cast("bool"),
           Case("c64", {9, 5}).conj().permute({1, 0}).scale({2, -3}).cast("c128"),
       })
    check_every_way_down(c, random);
}

TEST(TensorLevel, UpstreamTransposeBesideAnElementwiseOp) {
  const auto compiled = compile(R"mlir(
    func.func @f(%x: tensor<17x33xf32>, %bias: tensor<33x17xf32>) -> tensor<33x17xf32> {
      %empty = tensor.empty() : tensor<33x17xf32>
      %0 = linalg.transpose ins(%x : tensor<17x33xf32>) outs(%empty : tensor<33x17xf32>)
          permutation = [1, 0]
      %1 = arith.addf %0, %bias : tensor<33x17xf32>
      return %1 : tensor<33x17xf32>
    })mlir",
                                {});
  float x[17][33], bias[33][17], y[33][17];
  for (int index = 0; index < 17 * 33; ++index) {
    x[index / 33][index % 33] = float(index);
    bias[index / 17][index % 17] = float(1000 * index);
  }
  const Numbers wide{17, 33}, tall{33, 17};
  compiled->run({{{x, wide}, {bias, tall}, {y, tall}}});
  for (int row = 0; row < 33; ++row)
    for (int column = 0; column < 17; ++column)
      ASSERT_EQ(y[row][column], x[column][row] + bias[row][column]);
}

TEST(TensorLevel, AdjointAddsTheGradientsOfBothUses) {
  const auto compiled = compile(R"mlir(
    func.func @f(%x: tensor<?x3xf32>) -> (tensor<3x?xf32>, tensor<?x3xf32>) {
      %0 = reaxis.permute %x [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
      %1 = reaxis.fused "flip(0) scale(10)" %x : tensor<?x3xf32> -> tensor<?x3xf32>
      return %0, %1 : tensor<3x?xf32>, tensor<?x3xf32>
    })mlir",
                                {.function = "f_adjoint", .first_passes = "reaxis-adjoint"});
  float first[] = {1, 2, 3, 4, 5, 6}, second[] = {1, 2, 3, 4, 5, 6}, gradient[6];
  const Numbers tall{3, 2}, wide{2, 3};
  compiled->run({{{first, tall}, {second, wide}, {gradient, wide}}}, Numbers{2});
  EXPECT_THAT(gradient, testing::ElementsAre(41, 53, 65, 12, 24, 36));
}

TEST(TensorLevel, BothTermsOfASumGetTheGradient) {
  const auto compiled = compile(R"mlir(
    func.func @f(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<3x2xf32> {
      %0 = arith.addf %x, %y : tensor<2x3xf32>
      %1 = reaxis.permute %0 [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
      return %1 : tensor<3x2xf32>
    })mlir",
                                {.function = "f_adjoint", .first_passes = "reaxis-adjoint"});
  float gradient[] = {1, 2, 3, 4, 5, 6}, of_x[6], of_y[6];
  const Numbers tall{3, 2}, wide{2, 3};
  compiled->run({{{gradient, tall}, {of_x, wide}, {of_y, wide}}});
  EXPECT_THAT(of_x, testing::ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(of_y, testing::ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST(TensorLevel, EachReturnWritesItsOwnResults) {
  const auto compiled = compile(R"mlir(
    func.func @f(%x: tensor<2xf32>, %n: index) -> (tensor<2xf32>, tensor<2xf32>) {
      %c0 = arith.constant 0 : index
      %is_zero = arith.cmpi eq, %n, %c0 : index
      %a = reaxis.scale %x by 10.0 : tensor<2xf32>
      %b = reaxis.flip %x [0] : tensor<2xf32>
      cf.cond_br %is_zero, ^plain, ^exchanged
    ^plain:
      return %a, %b : tensor<2xf32>, tensor<2xf32>
    ^exchanged:
      %c = reaxis.scale %b by 100.0 : tensor<2xf32>
      return %c, %a : tensor<2xf32>, tensor<2xf32>
    })mlir",
                                {});
  float x[] = {1, 2}, y[4];
  const Numbers shape{2};
  compiled->run({{{x, shape}, {y, shape}, {y + 2, shape}}}, Numbers{0});
  EXPECT_THAT(y, testing::ElementsAre(10, 20, 2, 1));
  compiled->run({{{x, shape}, {y, shape}, {y + 2, shape}}}, Numbers{1});
  EXPECT_THAT(y, testing::ElementsAre(200, 100, 10, 20));
}

TEST(TensorLevel, ALoopMayYieldOneTensorTwice) {
  const auto compiled = compile(R"mlir(
    func.func @f(%x: tensor<2xf32>, %turns: index) -> (tensor<2xf32>, tensor<2xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %nine = arith.constant 9.0 : f32
      %last:2 = scf.for %i = %c0 to %turns step %c1 iter_args(%a = %x, %b = %x)
          -> (tensor<2xf32>, tensor<2xf32>) {
        %changed = tensor.insert %nine into %a[%c0] : tensor<2xf32>
        %sum = arith.addf %changed, %b : tensor<2xf32>
        %flipped = reaxis.flip %sum [0] : tensor<2xf32>
        scf.yield %flipped, %flipped : tensor<2xf32>, tensor<2xf32>
      }
      %changed = tensor.insert %nine into %last#0[%c1] : tensor<2xf32>
      return %changed, %last#1 : tensor<2xf32>, tensor<2xf32>
    })mlir",
                                {});
  float x[] = {1, 2}, y[4];
  const Numbers shape{2};
  compiled->run({{{x, shape}, {y, shape}, {y + 2, shape}}}, Numbers{2});
  EXPECT_THAT(y, testing::ElementsAre(20, 9, 20, 13));
}

TEST(TensorLevel, AWhileLoopMayYieldWhatItMustNotChange) {
  const auto compiled = compile(R"mlir(
    func.func @f(%x: tensor<2xf32>, %y: tensor<2xf32>, %turns: index) -> tensor<2xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %last:2 = scf.while (%a = %x, %i = %c0) : (tensor<2xf32>, index) -> (tensor<2xf32>, index) {
        %twice = linalg.add ins(%a, %a : tensor<2xf32>, tensor<2xf32>) outs(%a : tensor<2xf32>)
            -> tensor<2xf32>
        %goes_on = arith.cmpi ult, %i, %turns : index
        scf.condition(%goes_on) %twice, %i : tensor<2xf32>, index
      } do {
      ^body(%unused: tensor<2xf32>, %i: index):
        %next = arith.addi %i, %c1 : index
        scf.yield %y, %next : tensor<2xf32>, index
      }
      return %last#0 : tensor<2xf32>
    })mlir",
                                {});
  float x[] = {1, 2}, y[] = {10, 20}, result[2];
  const Numbers shape{2};
  compiled->run({{{x, shape}, {y, shape}, {result, shape}}}, Numbers{3});
  EXPECT_THAT(result, testing::ElementsAre(20, 40));
  EXPECT_THAT(y, testing::ElementsAre(10, 20));
}

} // namespace
} // namespace reaxis::test

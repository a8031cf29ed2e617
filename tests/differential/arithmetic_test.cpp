// Casts, scales, accumulation and adjoints.

#include "tests/differential/tier_test.h"

#include <cmath>

namespace reaxis::test {
namespace {

/// Small whole numbers, with which products and their sums are exact in every float type.
std::vector<std::byte> small_elements(const Type &type, int64_t count, Random &random) {
  std::vector<std::byte> elements(count * type.bytes);
  for (size_t at = 0; at < elements.size(); at += type.bytes)
    encode(type, Value(random.between(-4, 4), random.between(-4, 4)), &elements[at]);
  return elements;
}

Value inner_product(const Type &type, const GuardedTensor &left, const GuardedTensor &right) {
  const std::vector<std::byte> a = left.elements(), b = right.elements();
  Value sum = 0;
  for (size_t at = 0; at < a.size(); at += type.bytes)
    sum += decode(type, &a[at]) * std::conj(decode(type, &b[at]));
  return sum;
}

/// A case over every awkward element of `type`, in rows that leave a tail.
Case over_awkward_elements(const Type &type, SampleOptions &data) {
  constexpr int64_t columns = 67;
  data.src_elements = awkward_elements(type);
  return {type, {std::ssize(data.src_elements) / type.bytes / columns + 1, columns}};
}

TEST_P(TierTest, EveryCastOfAwkwardValues) {
  const auto check_all_pairs = [&](const std::vector<Type> &types) {
    for (const Type &from : types) {
      SampleOptions data;
      const Case source = over_awkward_elements(from, data);
      for (const Type &to : types)
        check(Case(source).permute(random.permutation(2)).cast(to), data);
    }
  };
  check_all_pairs(real_types());
  check_all_pairs({"c64", "c128"});
}

TEST_P(TierTest, CastsRoundAndSaturate) {
  const auto expect = [&](const Type &from, const std::vector<double> &input, const Type &to,
                          const std::vector<double> &output) {
    const Case c = Case(from, {std::ssize(input)}).cast(to);
    const Sample sample(c, random, {.src_elements = elements_of(from, input)});
    run(plan(c), sample);
    EXPECT_EQ(sample.destination().elements(), elements_of(to, output)) << c;
  };
  expect("f32", {2049, 2051, 65519, 65520, 0x1p-25, 0x3p-25}, "f16",
         {2048, 2052, 65504, INFINITY, 0, 0x1p-23});
  expect("f64", {2049 + 0x1p-30}, "f16", {2050});
  expect("i64", {0x1p40 + 0x1p32, 0x1p40 + 0x1p32 + 1}, "bf16", {0x1p40, 0x1p40 + 0x1p33});
  expect("f32", {-1.9, 1.9, 300, -300, NAN, INFINITY}, "i8", {-1, 1, 127, -128, 0, 127});
  expect("i32", {257, -1}, "u8", {1, 255});
  expect("f32", {0.25, -0.0, NAN}, "bool", {1, 0, 1});
}

TEST_P(TierTest, AChainKeepsEachRounding) {
  SampleOptions data;
  const Case source = over_awkward_elements("f32", data);
  check(Case(source).cast("f16").cast("f32"), data);
  check(Case(source).cast("bf16").scale(0.1).scale(10).cast("f64"), data);
  check_values(Case("u8", {4}).scale(0.5).cast("f32"), {0, 0.5, 1, 1.5});
}

TEST_P(TierTest, ACastSeesTheProductOfTheScalesThatWaitForIt) {
  const auto expect = [&](const Case &c, const std::vector<double> &input,
                          const std::vector<double> &output) {
    const Sample sample(c, random, {.src_elements = elements_of(c.type, input)});
    run(plan(c), sample);
    EXPECT_EQ(sample.destination().elements(), elements_of(c.output_type(), output)) << c;
  };
  expect(Case("u16", {4}).scale(0.00390625).cast("u8"), {256, 1000, 40000, 65535},
         {1, 3, 156, 255});
  expect(Case("u16", {1}).scale(1.5259e-05).cast("f16"), {65535}, {1});
  expect(Case("i32", {3}).scale(0.01).cast("i8"), {1000, -5000, 12700}, {10, -50, 127});
  expect(Case("i8", {3}).scale(-1).cast("u8"), {-1, -3, -100}, {1, 3, 100});
  expect(Case("u8", {4}).scale(100).cast("u8").cast("f32"), {1, 2, 3, 200}, {100, 200, 255, 255});
  expect(Case("u8", {2}).scale(0.5).scale(2).flip({0}).cast("u8"), {3, 255}, {255, 3});
  expect(Case("u8", {1}).scale(0.5).scale(2), {3}, {2});
  expect(Case("bool", {2}).scale(0.5).cast("i8"), {0, 1}, {0, 0});
}

TEST_P(TierTest, EveryTypeScalesAndAccumulates) {
  std::vector<Type> types = real_types();
  types.insert(types.end(), {"c64", "c128"});
  for (const Type &type : types) {
    SampleOptions data;
    const Case source = over_awkward_elements(type, data).permute({1, 0});
    check(Case(source).with(0.3, 0), data);
    check(Case(source).with(1, 1), data);
    check(Case(source).with(-1.5, 0.7), data);
  }
}

TEST_P(TierTest, ComplexFactorsAndConjugates) {
  for (const char *type : {"c64", "c128"}) {
    SampleOptions data;
    const Case source = over_awkward_elements(type, data);
    check(Case(source).conj(), data);
    check(Case(source).permute({1, 0}).conj().scale({0.3, -2}), data);
    check(Case(source).flip({1}).with({0, 1}, {0.5, 0.25}), data);
  }
}

TEST_P(TierTest, ImagePreprocessingIsOnePass) {
  const Case c =
      Case("u8", {640, 640, 3}).flip({2}).permute({2, 0, 1}).cast("f32").scale(0.00392157);
  EXPECT_EQ(plan(c).stages().size(), 1u);
  check(c);
}

TEST_P(TierTest, BetaZeroNeverReadsTheDestination) {
  const SampleOptions data{.src_elements = counting("f32", 17 * 33),
                           .dst_elements = elements_of("f32", {NAN})};
  const Case transpose = Case("f32", {17, 33}).permute({1, 0});
  check(transpose, data);
  check(Case(transpose).with(2, 0), data);
  run(plan(transpose.text(), options(true)), Sample(transpose, random, data));
}

TEST_P(TierTest, AccumulationAddsEachElementOnce) {
  const std::vector<std::byte> ones = elements_of("f32", std::vector<double>(17 * 33, 1));
  std::vector<std::byte> sums = ones;
  plan("f32[17,33] transpose()", options(true))(ones.data(), sums.data());
  EXPECT_EQ(sums, elements_of("f32", std::vector<double>(17 * 33, 2)));
  check(Case("f32", {17, 33}).permute({1, 0}).with(1, 1));
}

TEST_P(TierTest, GradientWithZeroStrides) {
  const TestedPlan forward = plan("f32[2,64] transpose()");
  const Layouts broadcast{.src_strides_bytes = Numbers{0, 0}};
  const Case backward = Case("f32", {64, 2}).strided({0, 0}).permute({1, 0});
  for (const auto side : {Placement::Against::front, Placement::Against::back})
    for (const bool accumulate : {false, true})
      run(on_tier(forward.adjoint(options(accumulate), broadcast)),
          Sample(Case(backward).with(1, accumulate), random, {.src_placement = Placement{side}}));
}

TEST_P(TierTest, AdjointScalesByTheConjugateAndCastsBack) {
  const TestedPlan forward = plan("c64[5,9] transpose() cast(c128) scale(1+2j)");
  const Case backward = Case("c128", {9, 5}).scale({1, -2}).cast("c64").permute({1, 0});
  run(on_tier(forward.adjoint()), Sample(backward, random));
  run(on_tier(forward.adjoint(options(true))), Sample(Case(backward).with(1, 1), random));
}

TEST_P(TierTest, AdjointPreservesInnerProducts) {
  const std::vector<Type> reals = {"f16", "bf16", "f32", "f64"}, complexes = {"c64", "c128"};
  for (int i = 0; i < 60; ++i) {
    const bool complex = i % 3 == 0;
    const std::vector<Type> &types = complex ? complexes : reals;
    Case c = random_case(random, {.min_elements = 1, .max_elements = 3000, .types = types});
    c.dst_strides_bytes.reset();
    c.cast(random.pick(types)).scale({2, complex ? -1.0 : 0.0});
    c.alpha = {-0.5, complex ? 1.0 : 0.0};
    SCOPED_TRACE(c);
    const int64_t count = count_elements(c.shape);
    const Type result = c.output_type();
    const Sample sample(c, random, {.src_elements = small_elements(c.type, count, random)});
    const TestedPlan forward = plan(c);
    run(forward, sample);

    const Numbers strides = random_strides(random, c.output_shape(), result.bytes, true);
    const GuardedTensor gradient(result.bytes, c.output_shape(), strides, {}, random);
    gradient.fill(small_elements(result, count, random));
    const GuardedTensor pulled(c.type.bytes, c.shape, row_major_strides(c.shape, c.type.bytes), {},
                               random);
    const Numbers extents = c.extents();
    on_tier(forward.adjoint({}, {.src_strides_bytes = strides}))(
        gradient.data(), pulled.data(), {.extents = extents, .alpha = c.alpha});
    EXPECT_EQ(inner_product(result, sample.destination(), gradient),
              inner_product(c.type, sample.source(), pulled));
  }
}

TEST_P(TierTest, RandomRequestsWithArithmetic) {
  for (int i = 0; i < 150; ++i)
    check(random_case(random, {.max_elements = 5000, .arithmetic = true}));
}

} // namespace
} // namespace reaxis::test

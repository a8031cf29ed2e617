// What a plan does around its kernels: checks, forms of call, workspaces and directions.

#include "tests/runtime/fixture.h"

#include <numeric>
#include <reaxis/static.hpp>

namespace reaxis::test {
namespace {

using Plans = RuntimeTest;
using Complex = std::complex<float>;

template <typename Element>
std::vector<Element> counting(size_t count) {
  std::vector<Element> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_F(Plans, RandomRequestsAsPlansAndAsOneShotCalls) {
  for (int round = 0; round < 150; ++round) {
    const Case c = random_case(random, {.max_elements = 2000, .arithmetic = round % 2 == 0});
    expect_right(c, Plan(c.text(), on_generic));
    if (c.dynamic_axes.empty())
      expect_right_one_shot(c, {.mode = Mode::cache_only});
  }
}

TEST_F(Plans, EmptyTensorsTakeNullPointers) {
  for (const char *text : {"f32[2,0] transpose()", "f32[0,3] flip(0)"})
    EXPECT_NO_THROW(Plan(text, on_generic)(nullptr, nullptr));
  EXPECT_NO_THROW(Plan("f32[?,3] transpose()", on_generic)(nullptr, nullptr, {.extents = {0}}));
}

TEST_F(Plans, BadExtentsAreRefused) {
  const Plan plan("f32[?,3] transpose() into{16,4}", on_generic);
  std::vector<float> src(64), dst(64);
  const auto with = [&](const Numbers &extents) {
    return [&, extents] { plan(src.data(), dst.data(), {.extents = extents}); };
  };
  EXPECT_THAT(with({}), Fails(REAXIS_ERROR_INPUT, "1 dynamic extents"));
  EXPECT_THAT(with({-2}), Fails(REAXIS_ERROR_INPUT, "negative"));
  EXPECT_THAT(with({INT64_MAX}), Fails(REAXIS_ERROR_INPUT, "overflow"));
  EXPECT_THAT(with({5}), Fails(REAXIS_ERROR_INPUT, "overlap"));
  EXPECT_NO_THROW(with({4})());
}

TEST_F(Plans, TensorsAreCheckedAndGiveTheExtents) {
  const Plan plan("i32[?,?] transpose() reshape(-1)", on_generic);
  auto src = counting<int32_t>(6), dst = std::vector<int32_t>(12);
  const Numbers shape{2, 3}, flat{6}, longer{7}, gaps{8};
  const Tensor from{src.data(), REAXIS_I32, 2, shape.data()};
  const auto into = [&](Tensor to) { return [&, to] { plan(from, to); }; };
  EXPECT_THAT(into({dst.data(), REAXIS_I32, 1, longer.data()}), Fails(REAXIS_ERROR_INPUT, "[7]"));
  EXPECT_THAT(into({dst.data(), REAXIS_F32, 1, flat.data()}), Fails(REAXIS_ERROR_TYPE, "f32"));
  EXPECT_THAT(into({dst.data(), REAXIS_I32, 1, flat.data(), gaps.data()}),
              Fails(REAXIS_ERROR_INPUT, "{8}"));
  EXPECT_THAT(dst, testing::Each(0));

  dst.resize(6);
  const Tensor to{dst.data(), REAXIS_I32, 1, flat.data()};
  plan(from, to);
  EXPECT_THAT(dst, ElementsAre(0, 3, 1, 4, 2, 5));
  // Only the inverse's destination tells the two extents apart.
  std::ranges::fill(src, 0);
  plan.inverse()(to, from);
  EXPECT_EQ(src, counting<int32_t>(6));
}

TEST_F(Plans, OverlapIsRefusedButTwoColumnsAreApart) {
  auto matrix = counting<int32_t>(10);
  const Plan plan("i32[3,3] transpose()", on_generic);
  for (const int offset : {0, 1})
    EXPECT_THAT([&] { plan(&matrix[offset], matrix.data()); },
                Fails(REAXIS_ERROR_INPUT, "overlap"));
  EXPECT_EQ(matrix, counting<int32_t>(10));

  Plan("i32[5]{8} flip(0) into{8}", on_generic)(matrix.data(), &matrix[1]);
  EXPECT_THAT(matrix, ElementsAre(0, 8, 2, 6, 4, 4, 6, 2, 8, 0));
}

TEST_F(Plans, InPlaceAndBack) {
  auto matrix = counting<int32_t>(6);
  const Plan plan("i32[2,3] transpose()", {.backend = Backend::generic, .in_place = true});
  plan(matrix.data(), matrix.data());
  EXPECT_THAT(matrix, ElementsAre(0, 3, 1, 4, 2, 5));
  plan.inverse()(matrix.data(), matrix.data());
  EXPECT_EQ(matrix, counting<int32_t>(6));
}

TEST_F(Plans, TheCallersWorkspaceIsCheckedAndNotOverrun) {
  Case c("i32", {2, 3});
  for (int round = 0; round < 3; ++round)
    c.permute({1, 0}).reshape({2, 3});
  const Plan plan(c.text(), on_generic);
  EXPECT_GT(plan.stages().size(), 1);
  EXPECT_EQ(Plan("i32[2,3] transpose()", on_generic).workspace_bytes(), 0);
  for (const int64_t gap_bytes : {0, 1, 63}) {
    const GuardedBuffer workspace(int64_t(plan.workspace_bytes()), {.gap_bytes = gap_bytes});
    expect_right(c, plan, {.workspace = workspace.bytes()});
  }

  std::vector<std::byte> workspace(plan.workspace_bytes());
  std::vector<int32_t> src(6), dst(6);
  EXPECT_THAT([&] { plan(src.data(), dst.data(), {.workspace = std::span(workspace).first(8)}); },
              Fails(REAXIS_ERROR_INPUT, "workspace has 8 bytes"));
  EXPECT_THAT([&] { plan(src.data(), workspace.data(), {.workspace = workspace}); },
              Fails(REAXIS_ERROR_INPUT, "workspace overlaps"));
}

TEST_F(Plans, AlphaAndBetaChooseTheForm) {
  Case c = Case("f32", {17, 33}).permute({1, 0});
  const Plan plan(c.text(), on_generic);
  for (const double alpha : {1.0, 0.0, -2.5})
    for (const double beta : {0.0, 1.0, 0.25})
      expect_right(c.with(alpha, beta), plan);

  std::vector<float> src{1, 2}, dst{10, 20};
  Plan("f32[2] flip(0)", {.backend = Backend::generic, .accumulate = true})(src.data(), dst.data());
  EXPECT_THAT(dst, ElementsAre(12, 21));
  EXPECT_THAT([&] { plan(src.data(), dst.data(), {.alpha = {0, 1}}); },
              Fails(REAXIS_ERROR_TYPE, "alpha is complex"));
  EXPECT_THAT([&] { Plan("bytes4[2]", on_generic)(src.data(), dst.data(), {.alpha = 2}); },
              Fails(REAXIS_ERROR_TYPE, "bytes4"));
}

TEST_F(Plans, AnAdjointConjugatesAlphaAndItsOwnAdjointDoesNot) {
  const Plan plan("c64[2] flip(0) scale(2)", on_generic);
  const std::vector<Complex> src{1, 3};
  std::vector<Complex> dst(2);
  const Call times_i{.alpha = {0, 1}};
  plan.adjoint()(src.data(), dst.data(), times_i);
  EXPECT_THAT(dst, ElementsAre(Complex(0, -6), Complex(0, -2)));
  plan.adjoint().adjoint()(src.data(), dst.data(), times_i);
  EXPECT_THAT(dst, ElementsAre(Complex(0, 6), Complex(0, 2)));
}

TEST_F(Plans, AnAdjointScalesBeforeItCastsBack) {
  // The gradient fits f16 only once it is scaled.
  const float gradient = 1 << 20;
  uint16_t result = 0;
  Plan("f16[] cast(f32)", on_generic).adjoint()(&gradient, &result, {.alpha = 1.0 / (1 << 20)});
  EXPECT_EQ(result, 0x3c00);
}

TEST_F(Plans, ReversalsTakeStridesAndReverseAgain) {
  const Plan plan("f32[2,3]{4,8} flip(0) transpose() reshape(6)", on_generic);
  const float one = 1;
  std::vector<float> gradient(12, 5);
  plan.adjoint(Options{.backend = Backend::generic, .accumulate = true},
               {.src_strides_bytes = Numbers{0}, .dst_strides_bytes = Numbers{24, 8}})(
      &one, gradient.data());
  EXPECT_THAT(gradient, ElementsAre(6, 5, 6, 5, 6, 5, 6, 5, 6, 5, 6, 5));

  const std::string dense = Request("f32[2,3] flip(0) transpose() reshape(6)").text();
  EXPECT_EQ(plan.inverse().inverse().request().text(), dense);
  EXPECT_EQ(plan.adjoint().adjoint().request().text(), dense);
}

TEST_F(Plans, WhatHasNoInverseOrNoGradient) {
  EXPECT_THAT([] { Plan("f32[2] scale(2)", on_generic).inverse(); },
              Fails(REAXIS_ERROR_INPUT, "pure movement"));
  EXPECT_THAT([] { Plan("f32[2]", {.backend = Backend::generic, .accumulate = true}).inverse(); },
              Fails(REAXIS_ERROR_INPUT, "pure movement"));
  EXPECT_THAT([] { Plan("i32[2]", on_generic).adjoint(); }, Fails(REAXIS_ERROR_TYPE, "gradient"));
}

TEST_F(Plans, OneShotCallsCheckTheDestination) {
  auto src = counting<int32_t>(6), dst = std::vector<int32_t>(6);
  const Numbers shape{2, 3}, transposed{3, 2};
  const Tensor from{src.data(), REAXIS_I32, 2, shape.data()};
  const Tensor same{dst.data(), REAXIS_I32, 2, shape.data()};
  permute(from, {dst.data(), REAXIS_I32, 2, transposed.data()}, {1, 0}, on_generic);
  EXPECT_THAT(dst, ElementsAre(0, 3, 1, 4, 2, 5));
  flip(from, same, {1}, on_generic);
  EXPECT_THAT(dst, ElementsAre(2, 1, 0, 5, 4, 3));
  EXPECT_THAT([&] { permute(from, same, {1, 0}); }, Fails(REAXIS_ERROR_INPUT, "[3,2]"));
  EXPECT_THAT([&] { apply(from, same, "cast(f32)"); }, Fails(REAXIS_ERROR_TYPE, "f32"));
  EXPECT_THAT([&] { apply(from, same, "i32[9,9]"); }, Fails(REAXIS_ERROR_INPUT, "[9,9]"));
  EXPECT_THAT([&] { flip(from, from, {1}, on_generic); }, Fails(REAXIS_ERROR_INPUT, "overlap"));
  EXPECT_THAT(dst, ElementsAre(2, 1, 0, 5, 4, 3));
}

TEST_F(Plans, TheStaticFormKnowsItsShapes) {
  using Forward = Static<int32_t, 2, 3, 4>::Flip<0>::Permute<1, -1, 0>;
  static_assert(Forward::output_shape == shape<3, 4, 2>);
  static_assert(Forward::Inverse::output_shape == shape<2, 3, 4>);
  static_assert(std::is_same_v<Forward::Inverse::Inverse, Forward>);
  static_assert(Forward::Transpose<0, -1>::output_shape == shape<2, 4, 3>);
  static_assert(Static<float>::Permute<>::Input::element_count == 1);

  const auto src = counting<int32_t>(24);
  std::vector<int32_t> dst(24), back(24), again(24);
  const Forward plan(on_generic);
  const View<int32_t, 3, 4, 2> output(dst);
  plan(Forward::Input(src), output);
  EXPECT_THAT(std::span(dst).first(4), ElementsAre(12, 0, 13, 1));
  plan.inverse()(output, View<int32_t, 2, 3, 4>(back));
  EXPECT_EQ(back, src);
  const Forward::Inverse from_its_type(on_generic);
  from_its_type(output, View<int32_t, 2, 3, 4>(again));
  EXPECT_EQ(again, src);
  EXPECT_THAT([&] { (View<int32_t, 5>(dst)); }, Fails(REAXIS_ERROR_INPUT, "number of elements"));
}

} // namespace
} // namespace reaxis::test

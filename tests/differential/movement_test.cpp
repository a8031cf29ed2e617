// Requests that only move bits.

#include "tests/differential/tier_test.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace reaxis::test {
namespace {

using Against = Placement::Against;

std::vector<Numbers> all_permutations(size_t rank) {
  Numbers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<Numbers> all;
  do
    all.push_back(axes);
  while (std::ranges::next_permutation(axes).found);
  return all;
}

TEST_P(TierTest, EveryPermutationOfRanks2To4AndItsInverse) {
  for (const char *type : {"f16", "f32", "f64", "i8", "u8", "i16", "i32", "i64", "bool"})
    for (const Numbers &shape : {Numbers{7, 9}, {5, 7, 9}, {3, 5, 7, 9}})
      for (const Numbers &axes : all_permutations(shape.size()))
        check_with_inverse(Case(type, shape).permute(axes));
}

TEST_P(TierTest, TransposesOfU32) {
  for (const Numbers &shape : {Numbers{3, 2}, {10, 5}, {500, 100}})
    check(Case("u32", shape).permute({1, 0}));
}

TEST_P(CpuTierTest, TallTransposeOnSeveralThreads) {
  constexpr int64_t rows = 65536, columns = 1000;
  const GuardedBuffer src(rows * columns * 4), dst(rows * columns * 4);
  auto *const from = reinterpret_cast<uint32_t *>(src.data());
  const auto *const to = reinterpret_cast<uint32_t *>(dst.data());
  std::iota(from, from + rows * columns, 0);
  plan("u32[65536,1000] transpose()")(from, dst.data(), {.threads = 3});
  int64_t wrong = 0;
  for (int64_t column = 0; column < columns; ++column)
    for (int64_t row = 0; row < rows; ++row)
      wrong += to[column * rows + row] != row * columns + column;
  EXPECT_EQ(wrong, 0);
}

TEST_P(TierTest, Flips) {
  for (const char *type : {"i32", "f32"})
    check_values(
        Case(type, {2, 3, 4}).flip({0, 2}),
        {15, 14, 13, 12, 19, 18, 17, 16, 23, 22, 21, 20, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8});
  for (const char *type : {"i32", "f32", "bool"})
    for (const Numbers &axes : {Numbers{0, 2}, {}})
      check_with_inverse(Case(type, {2, 3, 4}).flip(axes));
}

TEST_P(TierTest, UnitAxes) {
  check_values(Case("f32", {2, 2, 1, 1}).permute({0, 2, 3, 1}), {0, 1, 2, 3});
  check_values(Case("f32", {}).permute({}), {0});
}

TEST_P(TierTest, APermutationIsNotItsInverse) {
  const Case c = Case("f32", {1, 2, 3}).permute({2, 0, 1});
  EXPECT_EQ(Request(c.text()).output_shape(), (Numbers{3, 1, 2}));
  check_values(c, {0, 3, 1, 4, 2, 5});
}

TEST_P(TierTest, FlipInAnInverse) {
  const Case c = Case("i32", {2, 3, 4}).flip({0}).permute({1, 2, 0});
  EXPECT_EQ(Request(c.text()).output_shape(), (Numbers{3, 4, 2}));
  check_values(
      c, {12, 0, 13, 1, 14, 2, 15, 3, 16, 4, 17, 5, 18, 6, 19, 7, 20, 8, 21, 9, 22, 10, 23, 11});
  check_with_inverse(c);
}

TEST_P(TierTest, ChainThatCannotFuse) {
  const Case c = Case("i32", {2, 3}).permute({1, 0}).reshape({2, 3}).permute({1, 0});
  EXPECT_EQ(plan(c).stages().size(), 2u);
  check_values(c, {0, 4, 3, 2, 1, 5});
  check_with_inverse(c);
}

TEST_P(TierTest, NegativeAxesInAnInverseAndAnAdjoint) {
  const TestedPlan forward = plan("f32[2,3,4] permute(-1,0,1)");
  const Case backward = Case("f32", {4, 2, 3}).permute({1, 2, 0});
  run(forward, Sample(Case("f32", {2, 3, 4}).permute({2, 0, 1}), random));
  run(on_tier(forward.inverse()), Sample(backward, random));
  run(on_tier(forward.adjoint()), Sample(backward, random));
}

TEST_P(TierTest, EmptyTensorsTakeNullPointers) {
  const std::pair<const char *, Numbers> rows[] = {{"f32[2,0] transpose()", {0, 2}},
                                                   {"f32[2,0,2] permute(1,2,0)", {0, 2, 2}},
                                                   {"f32[0,3] flip(0)", {0, 3}}};
  for (const auto &[request, shape] : rows) {
    const TestedPlan empty = plan(request);
    EXPECT_EQ(empty.request().output_shape(), shape);
    EXPECT_NO_THROW(empty(nullptr, nullptr));
    EXPECT_NO_THROW(empty.inverse()(nullptr, nullptr));
  }
  EXPECT_NO_THROW(plan("f32[?,3] flip(0) transpose()")(nullptr, nullptr, {.extents = {0}}));
}

TEST_P(TierTest, ReversedView) {
  const std::vector<std::byte> matrix = counting("f32", 12);
  std::vector<std::byte> result(matrix.size());
  plan("f32[3,4]{16,-4} transpose()")(&matrix[3 * sizeof(float)], result.data());
  EXPECT_EQ(result, elements_of("f32", {3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8}));
}

TEST_P(TierTest, ColumnIntoAWiderMatrix) {
  check(Case("f32", {37}).into({20}));
  check(Case("u8", {37, 1}).into({5, 1}));
}

TEST_P(TierTest, OneColumnToAnotherOfTheSameMatrix) {
  std::vector<std::byte> matrix = counting("i16", 6);
  plan("i16[3]{4} flip(0) into{4}")(matrix.data(), &matrix[2]);
  EXPECT_EQ(matrix, elements_of("i16", {0, 4, 2, 2, 4, 0}));
}

TEST_P(TierTest, FloatsKeepTheirBits) {
  for (const char *type : {"f16", "bf16"})
    check(Case(type, {256, 256}).permute({1, 0}), {.src_elements = awkward_elements(type)});
  const std::vector<std::byte> signalling_nans =
      elements_of("u32", {0x7f800001, 0xff800001, 0x7fa00000, 0x7fbfffff, 0xffa55a5a});
  check(Case("f32", {17, 33}).permute({1, 0}), {.src_elements = signalling_nans});
  check(Case("f32", {17, 33}).flip({1}), {.src_elements = signalling_nans});
}

TEST_P(CpuTierTest, EachPointerAtEveryOffset) {
  for (const Numbers &axes : all_permutations(3)) {
    const Case c = Case("f64", {50, 50, 50}).permute(axes);
    const TestedPlan permute = plan(c);
    const Sample sample(c, random);
    run(permute, sample);
    const size_t bytes = sample.source().buffer().bytes().size();
    const GuardedBuffer src(bytes + 64, {Against::front}), dst(bytes + 64, {Against::front});
    for (int64_t offset = 0; offset < 64; ++offset) {
      const int64_t dst_offset = (offset * 29 + 8) % 64;
      std::memcpy(src.data() + offset, sample.src(), bytes);
      std::memset(dst.data(), 0, bytes + 64);
      permute(src.data() + offset, dst.data() + dst_offset);
      ASSERT_EQ(std::memcmp(dst.data() + dst_offset, sample.dst(), bytes), 0)
          << c << " from offset " << offset << " to " << dst_offset;
    }
  }
}

TEST_P(TierTest, EveryPairOfAlignments) {
  for (const Case &c :
       {Case("u8", {32, 48}).permute({1, 0}), Case("f32", {6, 5, 8}).permute({1, 0, 2}),
        Case("f16", {24, 16}).flip({1}).cast("f32")})
    for (const int64_t src_offset : {0, 1, 2, 4, 8})
      for (const int64_t dst_offset : {0, 1, 2, 4, 8})
        check(c, {.src_placement = Placement{Against::front, src_offset},
                  .dst_placement = Placement{Against::front, dst_offset}});
}

TEST_P(TierTest, TinyTensorsAgainstGuardPages) {
  for (const Against side : {Against::front, Against::back})
    for (const Case &c : {Case("i8", {1}).flip({0}), Case("i8", {9}), Case("i8", {9}).flip({0}),
                          Case("u8", {5, 3}).permute({1, 0}), Case("u8", {5, 3}).flip({0}),
                          Case("u8", {5, 3}).flip({1})})
      check(c, {.src_placement = Placement{side}, .dst_placement = Placement{side}});
}

TEST_P(CpuTierTest, StridesBeyond32Bits) {
  constexpr int64_t stride = (int64_t{1} << 32) + 4096 + 3, rows = 3, columns = 70;
  const GuardedBuffer sparse((rows - 1) * stride + columns);
  const std::vector<std::byte> dense = counting("u8", rows * columns);
  const std::string strides = "{" + std::to_string(stride) + ",1}";
  plan("u8[70,3] transpose() into" + strides)(dense.data(), sparse.data());
  for (int64_t i = 0; i < rows * columns; ++i)
    ASSERT_EQ(sparse.data()[i % rows * stride + i / rows], dense[i]) << i;
  std::vector<std::byte> restored(dense.size());
  plan("u8[3,70]" + strides + " transpose()")(sparse.data(), restored.data());
  EXPECT_EQ(restored, dense);
}

TEST_P(TierTest, ManyAxes) {
  Numbers reversed(64);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Numbers shape(64, 1);
  for (size_t axis = 0; axis < shape.size(); axis += 5)
    shape[axis] = 2;
  check(Case("i16", shape).permute(reversed));
}

TEST_P(TierTest, OneKernelServesEveryExtent) {
  const TestedPlan transpose = plan("bf16[1,2,?,40] transpose(-1,-2)");
  for (int64_t length = 0; length <= 130; ++length)
    run(transpose,
        Sample(Case("bf16", {1, 2, length, 40}).dynamic({2}).permute({0, 1, 3, 2}), random));
}

TEST_P(TierTest, Rearrange) {
  run(plan("f32[3,10,12] rearrange('b s (h d) -> b h (s d)', h=4)"),
      Sample(Case("f32", {3, 10, 12}).reshape({3, 10, 4, 3}).permute({0, 2, 1, 3}), random));
}

TEST_P(CpuTierTest, InPlace) {
  Options in_place = options();
  in_place.in_place = true;
  for (int i = 0; i < 20; ++i) {
    const Case c = random_case(random, {.min_elements = 1, .strides = false, .dynamic = false});
    const Sample sample(c, random);
    sample.destination().fill(sample.source().elements());
    plan(c.text(), in_place)(sample.dst(), sample.dst());
    EXPECT_EQ(sample.mismatch(), "") << c;
  }
}

TEST_P(TierTest, RandomRequestsAndTheirInverses) {
  for (int i = 0; i < 150; ++i)
    check_with_inverse(random_case(random));
}

TEST_P(TierTest, RandomLargeRequests) {
  for (int i = 0; i < 25; ++i)
    check(random_case(random, {.min_elements = 100'000, .max_elements = 500'000, .max_rank = 4}));
}

} // namespace
} // namespace reaxis::test

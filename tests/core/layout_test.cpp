#include "runtime/core/request/layout.h"
#include "tests/core/refusal.h"
#include "tests/support/random.h"

#include <algorithm>

namespace reaxis::core {
namespace {

using test::Numbers;

Layout layout_of(std::string_view type, const Numbers &extents = {}) {
  return {parse_request(type).input(), extents};
}

/// A small layout with any strides at all.
Layout arbitrary_layout(test::Random &random) {
  Numbers shape(random.between(0, 3)), strides;
  for (int64_t &extent : shape) {
    extent = random.between(random.one_in(20) ? 0 : 1, 4);
    strides.push_back(random.between(-30, 30));
  }
  return {random.between(1, 4), shape, strides};
}

/// The offset of every byte of every element, ascending.
Numbers bytes_of(const Layout &layout, int64_t origin = 0) {
  Numbers bytes;
  for (const int64_t offset :
       test::element_offsets({layout.shape().begin(), layout.shape().end()},
                             {layout.strides_bytes().begin(), layout.strides_bytes().end()}))
    for (int64_t byte = 0; byte < layout.element_bytes(); ++byte)
      bytes.push_back(origin + offset + byte);
  std::ranges::sort(bytes);
  return bytes;
}

TEST(Layout, EvaluatesSymbolsAndDenseStrides) {
  const Layout layout = layout_of("f32[?,3,2*?]", {5, 7});
  EXPECT_THAT(layout.shape(), testing::ElementsAre(5, 3, 14));
  EXPECT_THAT(layout.strides_bytes(), testing::ElementsAre(168, 56, 4));
  EXPECT_THAT([] { layout_of("f32[?,?]", {int64_t{1} << 31, int64_t{1} << 31}); },
              refuses("overflows"));
  EXPECT_THAT([] { layout_of("f32[?0*?1]", {-2, -2}); }, refuses("negative"));
  EXPECT_THAT([] { byte_range(layout_of("u8[?]{4611686018427387904}", {3})); },
              refuses("overflows"));
}

TEST(Layout, StridesThatPlaceNothingDoNotMatter) {
  EXPECT_TRUE(same_placement(layout_of("f32[1,3]{0,4}"), layout_of("f32[1,3]")));
  EXPECT_TRUE(same_placement(layout_of("f32[0,3]{0,0}"), layout_of("f32[0,3]")));
  EXPECT_FALSE(same_placement(layout_of("f32[2,3]{4,8}"), layout_of("f32[2,3]")));
}

TEST(Layout, RangeAndSelfOverlapAgreeWithEnumeration) {
  test::Random random(1);
  for (int i = 0; i < 10000; ++i) {
    const Layout layout = arbitrary_layout(random);
    const Numbers bytes = bytes_of(layout);
    ASSERT_EQ(byte_range(layout),
              (bytes.empty() ? ByteRange{} : ByteRange{bytes[0], bytes.back() - bytes[0] + 1}));
    if (std::ranges::adjacent_find(bytes) == bytes.end())
      ASSERT_NO_THROW(check_no_self_overlap(layout)) << i;
    else
      ASSERT_THAT([&] { check_no_self_overlap(layout); }, refuses("overlaps itself")) << i;
  }
}

TEST(Layout, DisjointnessAgreesWithEnumeration) {
  test::Random random(2);
  const char memory[1024] = {};
  for (int i = 0; i < 10000; ++i) {
    const Layout left = arbitrary_layout(random), right = arbitrary_layout(random);
    const int64_t distance = random.between(-40, 40);
    Numbers shared;
    std::ranges::set_intersection(bytes_of(left), bytes_of(right, distance),
                                  std::back_inserter(shared));
    ASSERT_EQ(provably_disjoint(memory + 512, left, memory + 512 + distance, right), shared.empty())
        << i;
  }
}

TEST(Layout, SlicesOfALargeMatrixAreDisjoint) {
  const auto disjoint = [](std::string_view left, std::string_view right, uintptr_t distance) {
    constexpr uintptr_t base = 1 << 20;
    return provably_disjoint(reinterpret_cast<void *>(base), layout_of(left),
                             reinterpret_cast<void *>(base + distance), layout_of(right));
  };
  EXPECT_TRUE(disjoint("f32[1000000]{4000}", "f32[1000000]{4000}", 4));
  EXPECT_TRUE(disjoint("f32[1000000,500]{4000,4}", "f32[500,1000000]{4,4000}", 2000));
  EXPECT_FALSE(disjoint("f32[1000000,500]{4000,4}", "f32[500,1000000]{4,4000}", 1999));
  EXPECT_TRUE(disjoint("f32[1000000]{24}", "f32[1000000]{16}", 4));
}

TEST(Layout, SolvesSymbolsFromShapes) {
  const Shape shape = parse_request("u8[?0*?1,4*?2,3]").input().shape;
  Numbers extents = {0, 5, 0};
  EXPECT_EQ(solve_symbols(shape, {{10, 8, 3}}, "source", extents), 0b100u);
  EXPECT_EQ(solve_symbols(shape, {{10, 8, 3}}, "source", extents, 0b110), 0b111u);
  EXPECT_EQ(extents, (Numbers{2, 5, 2}));
  for (const Numbers &actual : {Numbers{10, 9, 3}, {10, 8, 4}, {10, 8}, {10, -8, 3}})
    EXPECT_THAT([&] { solve_symbols(shape, actual, "source", extents); },
                refuses("the source has shape [10,"));
}

} // namespace
} // namespace reaxis::core

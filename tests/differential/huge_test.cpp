// Tensors too large for the reference, whose elements are a function of their place instead.

#include "tests/differential/tier_test.h"

namespace reaxis::test {
namespace {

/// Differs between places that are any power of two apart, or nearly always does.
std::byte byte_at(uint64_t place) { return std::byte((place + 1) * 0x9e3779b97f4a7c15 >> 56); }

/// Runs `plan` on `bytes` bytes. Byte `i` of the result must come from `origin(i)`.
template <typename Origin>
void check_bytes(const TestedPlan &plan, int64_t bytes, Origin origin) {
  const GuardedBuffer src(bytes), dst(bytes);
  std::byte *const from = src.data(), *const to = dst.data();
  for (int64_t i = 0; i < bytes; ++i)
    from[i] = byte_at(i);
  plan(from, to);
  int64_t wrong = 0;
  for (int64_t i = 0; i < bytes; ++i)
    wrong += to[i] != byte_at(origin(i));
  EXPECT_EQ(wrong, 0);
}

TEST_P(TierTest, OffsetsBeyond31Bits) {
  constexpr int64_t rows = 26756, row_bytes = rows * 3;
  check_bytes(plan("u8[26756,26756,3] flip(0)"), rows * row_bytes,
              [](int64_t i) { return (rows - 1 - i / row_bytes) * row_bytes + i % row_bytes; });
}

TEST_P(TierTest, OffsetsBeyond32Bits) {
  constexpr int64_t rows = 65600, columns = 65552;
  check_bytes(plan("u8[65600,65552] transpose()"), rows * columns,
              [](int64_t i) { return i % rows * columns + i / rows; });
}

TEST_P(TierTest, TwentyEightAxesReversed) {
  constexpr int rank = 28;
  check_bytes(plan(Request(REAXIS_U8, Numbers(rank, 2)).transpose().text()), int64_t{1} << rank,
              [](int64_t i) {
                int64_t reversed = 0;
                for (int bit = 0; bit < rank; ++bit)
                  reversed = reversed << 1 | (i >> bit & 1);
                return reversed;
              });
}

} // namespace
} // namespace reaxis::test

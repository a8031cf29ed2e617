#include "dialects/Buffer/Shares.h"
#include "runtime/core/kernel/target.h"

#include <gtest/gtest.h>

#include <set>

namespace reaxis::test {
namespace {

TEST(Prefetch, SharesCoverTheBlockAndStartInSeveralStreams) {
  constexpr int64_t pitch_bytes = 8192, rows = 32, row_bytes = 4096, share_count = 256;
  const core::Problem problem = core::parse_problem("bytes4 [2048:4:8192, 2048:8192:4]");
  const auto [starts, lines] =
      mlir::reaxis::dealShares(problem, {row_bytes / 4, rows}, core::Side::src, share_count);
  const auto at = [](const mlir::reaxis::Offsets &offsets, int64_t index) {
    return offsets.terms.empty() ? 0 : offsets.terms.at(0)[index];
  };
  std::set<int64_t> asked, expected, early_rows;
  for (int64_t share = 0; share < starts.count; ++share) {
    for (int64_t line = 0; line < lines.count; ++line) {
      const int64_t offset = at(starts, share) + at(lines, line);
      asked.insert(offset);
      if (share < 2)
        early_rows.insert(offset / pitch_bytes);
    }
  }
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t offset = 0; offset < row_bytes; offset += core::cache_line_bytes)
      expected.insert(row * pitch_bytes + offset);
  EXPECT_EQ(asked, expected);
  EXPECT_GE(early_rows.size(), 4U);
}

} // namespace
} // namespace reaxis::test

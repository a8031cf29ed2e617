#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace reaxis::cli {

struct ChartPoint {
  std::string series;
  std::optional<int64_t> extent; ///< Absent if it holds for any.
  double of_copy = 0;
};

/// An SVG document: a line over the extents for each series, or if no extent varies a bar for each.
std::string draw_chart(const std::string &title, const std::vector<ChartPoint> &points);

} // namespace reaxis::cli

// The options of `reaxis bench` that take several values, and their combinations.

#pragma once

#include "tools/reaxis/command.h"
#include "tools/reaxis/report.h"

namespace reaxis::cli {

/// The conditions of one measurement.
struct Point {
  std::vector<int64_t> extents;
  int64_t threads = 1;
  std::string backend;
  int64_t dst_offset_bytes = 0;
  std::string cache;

  /// As `condition_columns` has them.
  std::vector<Field> fields() const;
};

/// Their headings are for a table in which they vary.
std::vector<Column> condition_columns();

struct Sweep {
  std::vector<std::string> extents;
  std::string threads = "1", backends = "auto", dst_offsets = "0", caches = "hot";

  void add_to(Command &command);
  /// Every combination, with the first `symbol_count` extents.
  std::vector<Point> list_points(size_t symbol_count) const;
  /// The items of --extents, one for each `?`.
  std::vector<std::string> extent_items() const;
};

} // namespace reaxis::cli

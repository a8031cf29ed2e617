#pragma once

#include "tools/measure/case_file.h"
#include "tools/reaxis/bench/chart.h"
#include "tools/reaxis/bench/sweep.h"

namespace reaxis::cli {

/// One case at one point of the sweep.
struct CaseRun {
  measure::Case item;
  Point point;
  int64_t output_bytes = 0;
};

/// Knows which conditions are swept, and so tell one run of a case from another.
class Conditions {
public:
  explicit Conditions(std::span<const CaseRun> runs);

  /// Only those that are swept have a heading.
  const std::vector<Column> &columns() const { return columns_; }
  std::string label(const CaseRun &run) const { return label(run, run.point.fields()); }
  /// The first `?` that is swept is the chart's axis.
  ChartPoint place_in_chart(CaseRun run, double of_copy) const;
  /// The values that all runs share, given any one.
  std::vector<Field> shared(const CaseRun &run) const;

private:
  std::string label(const CaseRun &run, const std::vector<Field> &fields) const;

  std::vector<Column> columns_ = condition_columns();
  size_t axis_ = SIZE_MAX;
};

} // namespace reaxis::cli

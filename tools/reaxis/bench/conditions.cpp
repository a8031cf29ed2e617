#include "tools/reaxis/bench/conditions.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>

namespace reaxis::cli {
namespace {

constexpr size_t longest_charted_name = 80;

} // namespace

Conditions::Conditions(std::span<const CaseRun> runs) {
  std::vector<bool> is_swept(columns_.size());
  for (size_t index = 1; index < runs.size(); ++index) {
    if (runs[index].item.name != runs[index - 1].item.name)
      continue;
    const Point &point = runs[index].point, &before = runs[index - 1].point;
    for (size_t column = 0; column < columns_.size(); ++column)
      if (point.fields()[column].value != before.fields()[column].value)
        is_swept[column] = true;
    const auto differing = std::ranges::mismatch(point.extents, before.extents).in1;
    if (differing != point.extents.end())
      axis_ = std::min<size_t>(axis_, differing - point.extents.begin());
  }
  for (size_t column = 0; column < columns_.size(); ++column)
    if (!is_swept[column])
      columns_[column].heading.clear();
}

ChartPoint Conditions::place_in_chart(CaseRun run, double of_copy) const {
  if (run.item.name.size() > longest_charted_name)
    run.item.name.replace(longest_charted_name / 2, run.item.name.size() - longest_charted_name,
                          "...");
  const std::vector<int64_t> &extents = run.point.extents;
  if (axis_ >= extents.size())
    return {label(run), std::nullopt, of_copy};
  std::vector<Field> fields = run.point.fields();
  const auto spell = [&](const int64_t &extent) {
    return &extent == &extents[axis_] ? "x" : std::to_string(extent);
  };
  fields.front().value = extents.size() == 1 ? Cell() : core::join(extents, ",", spell);
  return {label(run, fields), extents[axis_], of_copy};
}

std::vector<Field> Conditions::shared(const CaseRun &run) const {
  std::vector<Field> fields = run.point.fields();
  for (size_t column = 0; column < columns_.size(); ++column)
    if (!columns_[column].heading.empty())
      fields[column].value = {};
  // Each case takes as many extents as it needs.
  fields.erase(fields.begin());
  return fields;
}

std::string Conditions::label(const CaseRun &run, const std::vector<Field> &fields) const {
  std::string text = run.item.name;
  for (size_t column = 0; column < columns_.size(); ++column)
    if (!columns_[column].heading.empty() && fields[column].value != Cell())
      text += core::concat(' ', columns_[column].heading, '=',
                           table_text(fields[column].value, Column::Style::count));
  return text;
}

} // namespace reaxis::cli

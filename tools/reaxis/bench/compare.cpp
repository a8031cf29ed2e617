#include "tools/reaxis/bench/compare.h"

#include "runtime/core/support/scanner.h"
#include "tools/measure/input_file.h"
#include "tools/measure/timing.h"
#include "tools/reaxis/bench/sweep.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <set>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr size_t max_result_mebibytes = 64;
/// Two runs differ by this much, in their pages and in what their plans learn, however steady each
/// is.
constexpr double least_noise = 0.05;

struct ResultRow {
  std::string name, request;
  std::map<std::string, std::string> conditions;
  double seconds = 0, copy_seconds = 0, spread = 0;
};

/// Release 0.1 gave conditions only for a whole file, and no spread.
ResultRow read_row(const nlohmann::json &document, const nlohmann::json &entry) {
  ResultRow row{.name = entry.at("name"),
                .request = entry.at("request"),
                .seconds = entry.at("seconds"),
                .copy_seconds = entry.at("copy_seconds"),
                .spread = entry.value("spread", 0.0)};
  if (!(row.seconds > 0 && row.copy_seconds > 0 && row.spread >= 0))
    fail(Fault::input, "the times of ", core::quote(row.name), " must be positive");
  for (const Column &column : condition_columns()) {
    const nlohmann::json &holder = entry.contains(column.key) ? entry : document;
    if (const auto value = holder.find(column.key); value != holder.end() && !value->is_null())
      row.conditions[column.heading] =
          value->is_string() ? value->get<std::string>() : std::to_string(value->get<int64_t>());
  }
  return row;
}

std::vector<ResultRow> read_results(const std::string &path) {
  measure::InputFile file(path);
  return file.naming(
      [](std::string_view text) {
        try {
          const nlohmann::json document = nlohmann::json::parse(text);
          std::vector<ResultRow> rows;
          for (const nlohmann::json &entry : document.at("cases"))
            rows.push_back(read_row(document, entry));
          return rows;
        } catch (const nlohmann::json::exception &error) {
          fail(Fault::input, "not what 'bench --format json' writes: ",
               std::string_view(error.what()).substr(0, 200));
        }
      },
      file.text("a result", max_result_mebibytes));
}

/// Rows are paired by their names and by the conditions that a file sweeps. So two runs that differ
/// in one option pair up.
void add_swept_conditions_to_names(std::vector<ResultRow> &before, std::vector<ResultRow> &after) {
  std::set<std::string> swept;
  for (const std::vector<ResultRow> *rows : {&before, &after}) {
    std::map<std::pair<std::string, std::string>, std::string> first_values;
    for (const ResultRow &row : *rows)
      for (const auto &[key, value] : row.conditions)
        if (first_values.try_emplace({row.name, key}, value).first->second != value)
          swept.insert(key);
  }
  for (std::vector<ResultRow> *rows : {&before, &after})
    for (ResultRow &row : *rows)
      for (const auto &[key, value] : row.conditions)
        if (swept.contains(key))
          row.name += core::concat(' ', key, '=', value);
}

bool differ(const ResultRow &left, const ResultRow &right, const std::string &condition) {
  return left.conditions.contains(condition) && right.conditions.contains(condition) &&
         left.conditions.at(condition) != right.conditions.at(condition);
}

/// How far apart two times may be by chance. Under the same conditions, a change in the copy
/// is the machine's.
double find_noise(const ResultRow &before, const ResultRow &after) {
  const bool is_same_copy = std::ranges::none_of(
      std::array{"threads", "cache"}, [&](const char *key) { return differ(before, after, key); });
  const double drift =
      is_same_copy ? std::exp(std::abs(std::log(after.copy_seconds / before.copy_seconds))) - 1 : 0;
  return std::max(least_noise, before.spread + after.spread + drift);
}

} // namespace

void compare_results(const std::string &old_path, const std::string &new_path,
                     const std::string &format) {
  std::vector<ResultRow> old_rows = read_results(old_path), new_rows = read_results(new_path);
  add_swept_conditions_to_names(old_rows, new_rows);
  std::map<std::string, const ResultRow *> unpaired;
  size_t width = 0;
  for (const ResultRow &row : old_rows) {
    unpaired[row.name] = &row;
    width = std::max(width, row.name.size());
  }
  for (const ResultRow &row : new_rows)
    width = std::max(width, row.name.size());
  if (std::ranges::none_of(new_rows,
                           [&](const ResultRow &row) { return unpaired.contains(row.name); }))
    fail(Fault::input, old_path, " and ", new_path, " have no case in common",
         old_rows.empty() || new_rows.empty()
             ? ""
             : ": one has " + core::quote(old_rows[0].name) + ", and the other " +
                   core::quote(new_rows[0].name));

  using Style = Column::Style;
  Report report(format, "cases",
                {{"name", "case", Style::text, width},
                 {"old_seconds", "old", Style::duration, 7},
                 {"new_seconds", "new", Style::duration, 7},
                 {"speedup", "speedup", Style::ratio},
                 {"noise", "noise", Style::ratio},
                 {"change", "change"}});
  std::vector<double> speedups;
  std::map<std::string, int64_t> counts;
  std::set<std::string> differences;
  for (const ResultRow &after : new_rows) {
    const auto pair = unpaired.extract(after.name);
    if (!pair || pair.mapped()->request != after.request ||
        differ(*pair.mapped(), after, "extents")) {
      report.add({{"name", after.name},
                  {"new_seconds", after.seconds},
                  {"change", pair ? "another request" : "added"}});
      continue;
    }
    const ResultRow &before = *pair.mapped();
    const double speedup = speedups.emplace_back(before.seconds / after.seconds),
                 noise = find_noise(before, after);
    const std::string change = speedup > 1 + noise       ? "faster"
                               : 1 / speedup > 1 + noise ? "slower"
                                                         : "";
    ++counts[change];
    for (const auto &[key, value] : after.conditions)
      if (differ(before, after, key))
        differences.insert(core::concat("\n", key, " went from ",
                                        core::quote(before.conditions.at(key)), " to ",
                                        core::quote(value)));
    report.add({{"name", after.name},
                {"old_seconds", before.seconds},
                {"new_seconds", after.seconds},
                {"speedup", speedup},
                {"noise", noise},
                {"change", change}});
  }
  for (const auto &[name, before] : unpaired)
    report.add({{"name", name}, {"old_seconds", before->seconds}, {"change", "removed"}});
  const double mean = speedups.empty() ? 1 : measure::geometric_mean(speedups);
  report.finish({{"geometric_mean_speedup", mean},
                 {"faster", counts["faster"]},
                 {"slower", counts["slower"]}},
                core::concat("speedup: geometric mean ", ratio_text(mean), "; beyond their noise, ",
                             counts["faster"], " up and ", counts["slower"], " down, of ",
                             speedups.size(), core::join(differences, "", std::identity())));
}

} // namespace reaxis::cli

// Rows of results on stdout, as a table for people or as JSON or CSV for programs.

#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace reaxis::cli {

/// The first alternative is a value that does not apply.
using Cell = std::variant<std::monostate, std::string, bool, int64_t, double>;

struct Field {
  std::string key;
  Cell value;
};

struct Column {
  /// How a table shows a value. JSON and CSV have it in full, in seconds and bytes.
  enum class Style { text, count, ratio, duration, size };

  std::string key;
  std::string heading; ///< Empty to leave the column out of a table.
  Style style = Style::text;
  size_t width = 0; ///< The least, so that a table can print each row as it comes.
};

class Report {
public:
  /// `format` is "table", "json" or "csv". JSON is an object with the rows under `rows_key`.
  Report(std::string format, std::string rows_key, std::vector<Column> columns);

  /// Fields come in any order, and may be left out.
  void add(const std::vector<Field> &row);
  /// JSON gets `fields`. The others get `text`, which for CSV goes to stderr.
  void finish(const std::vector<Field> &fields, const std::string &text);

private:
  void print_line(const std::vector<Cell> &cells) const;

  std::string format_;
  std::string rows_key_;
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

std::string table_text(const Cell &cell, Column::Style style);
/// For the content of an element.
std::string xml_text(const std::string &text);
/// Three digits and a unit, as in "12.3 ms".
std::string duration_text(double seconds);
std::string size_text(int64_t bytes);
/// Two decimals.
std::string ratio_text(double ratio);

} // namespace reaxis::cli

#include "tools/reaxis/report.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace reaxis::cli {
namespace {

using Json = nlohmann::ordered_json;
using Style = Column::Style;

std::string fixed(double value, int decimals) {
  return core::concat(std::fixed, std::setprecision(decimals), value);
}

/// `value` counts the first of `units`, and each is `step` times the one before.
std::string scaled(double value, double step, std::initializer_list<const char *> units) {
  const auto *unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit)
    value /= step;
  return fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0) + " " + *unit;
}

Json to_json(const Cell &cell) {
  return core::match(
      cell, [](std::monostate) { return Json(); }, [](const auto &value) { return Json(value); });
}

std::string csv_text(const Cell &cell) {
  const auto *text = std::get_if<std::string>(&cell);
  if (!text)
    return std::holds_alternative<std::monostate>(cell) ? "" : to_json(cell).dump();
  // A spreadsheet would run a cell that starts like a formula.
  std::string safe = (text->find_first_of("=+-@\t\r") == 0 ? "'" : "") + *text;
  if (safe.find_first_of(",;\"\r\n") == std::string::npos)
    return safe;
  return core::concat(std::quoted(safe, '"', '"'));
}

} // namespace

Report::Report(std::string format, std::string rows_key, std::vector<Column> columns)
    : format_(std::move(format)), rows_key_(std::move(rows_key)), columns_(std::move(columns)) {
  std::vector<Cell> headings;
  for (Column &column : columns_) {
    column.width = std::max(column.width, column.heading.size());
    headings.emplace_back(format_ == "table" ? column.heading : column.key);
  }
  print_line(headings);
}

void Report::add(const std::vector<Field> &row) {
  std::vector<Cell> &cells = rows_.emplace_back();
  for (const Column &column : columns_) {
    const auto field = std::ranges::find(row, column.key, &Field::key);
    cells.push_back(field == row.end() ? Cell() : field->value);
  }
  print_line(cells);
}

void Report::print_line(const std::vector<Cell> &cells) const {
  if (format_ == "csv") {
    std::cout << core::join(cells, ",", csv_text) << '\n' << std::flush;
  } else if (format_ == "table") {
    std::ostringstream line;
    for (size_t index = 0; index < cells.size(); ++index) {
      const Column &column = columns_[index];
      if (!column.heading.empty())
        line << (column.style == Style::text ? std::left : std::right) << std::setw(column.width)
             << table_text(cells[index], column.style) << "  ";
    }
    const std::string text = line.str();
    std::cout << text.substr(0, text.find_last_not_of(' ') + 1) << '\n' << std::flush;
  }
}

void Report::finish(const std::vector<Field> &fields, const std::string &text) {
  if (format_ != "json") {
    (format_ == "csv" ? std::cerr : std::cout << '\n') << text << '\n';
    return;
  }
  Json document;
  for (const Field &field : fields)
    document[field.key] = to_json(field.value);
  Json &rows = document[rows_key_] = Json::array();
  for (const std::vector<Cell> &cells : rows_) {
    Json &row = rows.emplace_back();
    for (size_t index = 0; index < cells.size(); ++index)
      row[columns_[index].key] = to_json(cells[index]);
  }
  std::cout << document.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

std::string table_text(const Cell &cell, Style style) {
  return core::match(
      cell, [](std::monostate) -> std::string { return "-"; },
      [](std::string text) {
        std::ranges::replace_if(text, [](uint8_t letter) { return letter < ' '; }, ' ');
        return text;
      },
      [](bool value) -> std::string { return value ? "yes" : "no"; },
      [&](int64_t value) { return style == Style::size ? size_text(value) : core::concat(value); },
      [&](double value) {
        return style == Style::duration ? duration_text(value) : ratio_text(value);
      });
}

std::string xml_text(const std::string &text) {
  // A trip through JSON replaces whatever is not UTF-8.
  const Json mended = Json::parse(
      Json(table_text(text, Style::text)).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string escaped;
  for (const char letter : mended.get<std::string>())
    escaped += letter == '&'   ? "&amp;"
               : letter == '<' ? "&lt;"
               : letter == '>' ? "&gt;"
                               : std::string(1, letter);
  return escaped;
}

std::string duration_text(double seconds) {
  return scaled(seconds * 1e9, 1000, {"ns", "us", "ms", "s"});
}

std::string size_text(int64_t bytes) {
  return bytes < 1000 ? core::concat(bytes, " B") : scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB"});
}

std::string ratio_text(double ratio) { return fixed(ratio, 2); }

} // namespace reaxis::cli

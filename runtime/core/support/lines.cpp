#include "runtime/core/support/lines.h"

#include "runtime/core/support/error.h"

#include <algorithm>

namespace reaxis::core {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Removes the first line from `text` and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view &text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty())
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

} // namespace

std::vector<Line> content_lines(std::string_view text, std::string_view file_name) {
  if (text.find('\0') != std::string_view::npos)
    fail(Fault::input, file_name, ": the file must be UTF-8 text");
  if (text.starts_with(byte_order_mark))
    text.remove_prefix(byte_order_mark.size());

  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (const std::string_view content = trim(line.substr(0, line.find('#'))); !content.empty())
      lines.push_back({number, content});
  }
  return lines;
}

std::string without_comments(std::string_view text) {
  std::string blanked(text);
  bool in_comment = false;
  for (char &character : blanked) {
    in_comment = character == '#' || (in_comment && character != '\n' && character != '\r');
    if (in_comment)
      character = ' ';
  }
  return blanked;
}

} // namespace reaxis::core

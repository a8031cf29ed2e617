#include "tools/measure/case_file.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/input_file.h"

#include <algorithm>
#include <map>

namespace reaxis::measure {
namespace {

using core::fail;
using core::Fault;

constexpr size_t first_look_bytes = 64 << 10;
constexpr size_t max_file_mebibytes = 32;

Case parse_case(std::string_view line) {
  const std::string_view name = line.substr(0, line.find_first_of(" \t"));
  const std::string_view request =
      line.substr(std::min(line.find_first_not_of(" \t", name.size()), line.size()));
  if (request.empty() || name.find('[') != std::string_view::npos)
    fail(Fault::input,
         "expected a name and then a request, as in 'small f32[2,3] transpose()', found ",
         core::quote(line));
  if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; }))
    fail(Fault::input, "the name ", core::quote(name), " holds a control character");
  return {std::string(name), core::parse_request(request)};
}

std::vector<Case> parse_cases(std::string_view text, std::string_view file_name) {
  std::vector<Case> cases;
  std::map<std::string, int> line_of_name;
  for (const auto &[number, line] : core::content_lines(text, file_name)) {
    try {
      cases.push_back(parse_case(line));
      const auto [entry, is_new] = line_of_name.emplace(cases.back().name, number);
      if (!is_new)
        fail(Fault::input, "the name '", entry->first, "' is already used on line ", entry->second);
    } catch (const core::Error &error) {
      fail(error.fault(), file_name, ":", number, ": ", error.what());
    }
  }
  return cases;
}

} // namespace

std::vector<Case> read_case_file(const std::filesystem::path &path) {
  InputFile file(path);
  // Text of another kind, such as a table of numbers, is refused before the rest of it is read.
  if (const std::string_view start = file.first(first_look_bytes); start.size() == first_look_bytes)
    parse_cases(start.substr(0, start.find_last_of("\r\n") + 1), file.name());
  std::vector<Case> cases = parse_cases(file.text("a case file", max_file_mebibytes), file.name());
  if (cases.empty())
    fail(Fault::input, file.name(), ": the file holds no cases");
  return cases;
}

std::vector<Case> cases_from(const std::string &source) {
  std::error_code ignored;
  if (std::filesystem::exists(source, ignored) || source.find_first_of("[(") == std::string::npos)
    return read_case_file(source);
  const core::Request request = core::parse_request(source);
  return {{to_string(request), request}};
}

} // namespace reaxis::measure

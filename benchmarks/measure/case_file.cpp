#include "benchmarks/measure/case_file.h"

#include "runtime/core/error.h"
#include "runtime/core/lines.h"
#include "runtime/core/scanner.h"
#include "runtime/os/file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

namespace reaxis::measure {
namespace {

using core::fail;
using core::Fault;

Case parse_case(std::string_view line) {
  const std::string_view name = line.substr(0, line.find_first_of(" \t"));
  const std::string_view request =
      line.substr(std::min(line.find_first_not_of(" \t", name.size()), line.size()));
  if (request.empty() || name.find('[') != std::string_view::npos)
    fail(Fault::input, "expected a name and then a request, as in 'small f32[2,3] transpose()'");
  if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; }))
    fail(Fault::input, "the name ", core::quote(name), " holds a control character");
  return {std::string(name), core::parse_request(request)};
}

} // namespace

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
  if (cases.empty())
    fail(Fault::input, file_name, ": the file holds no cases");
  return cases;
}

std::vector<Case> read_case_file(const std::filesystem::path &path) {
  return parse_cases(read_input_file(path), path.string());
}

std::vector<Case> cases_from(const std::string &source) {
  std::error_code ignored;
  if (std::filesystem::exists(source, ignored) || source.find_first_of("[(") == std::string::npos)
    return read_case_file(source);
  const core::Request request = core::parse_request(source);
  return {{to_string(request), request}};
}

std::string read_input_file(const std::filesystem::path &path) {
  std::optional<std::string> bytes = os::read_file(path, SIZE_MAX);
  if (!bytes)
    fail(Fault::input, "cannot read ", path.string(), ": ", std::strerror(errno));
  return std::move(*bytes);
}

} // namespace reaxis::measure

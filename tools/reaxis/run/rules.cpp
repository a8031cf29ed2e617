#include "tools/reaxis/run/rules.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/input_file.h"

#include <fnmatch.h>

namespace reaxis::cli {
namespace {

constexpr size_t max_rules_mebibytes = 1;

std::vector<Rule> parse_rules(std::string_view text, const std::string &file_name) {
  std::vector<Rule> rules;
  for (const auto &[number, line] : core::content_lines(text, file_name)) {
    const std::string place = core::concat(file_name, ":", number);
    std::string_view pattern = line.substr(0, line.find_first_of(" \t"));
    // People put these between a name and what it stands for.
    const std::string_view request =
        line.substr(std::min(line.find_first_not_of(" \t:,;=", pattern.size()), line.size()));
    pattern = pattern.substr(0, pattern.find_last_not_of(":,;=") + 1);
    if (pattern.size() > 2 && (pattern[0] == '"' || pattern[0] == '\'') &&
        pattern.back() == pattern[0])
      pattern = pattern.substr(1, pattern.size() - 2);
    if (request.empty() || pattern.find('(') != std::string_view::npos)
      core::fail(core::Fault::input, place,
                 ": expected a tensor's name and then a request, as in "
                 "'*.weight transpose()', found ",
                 core::quote(line));
    rules.push_back({place, std::string(pattern), std::string(request)});
  }
  if (rules.empty())
    core::fail(core::Fault::input, file_name, " holds no rules");
  return rules;
}

} // namespace

bool Rule::matches(const std::string &name) const {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::vector<Rule> read_rules(const std::string &source) {
  std::error_code ignored;
  if (!std::filesystem::exists(source, ignored) && source.find('(') != std::string::npos)
    return parse_rules(source, "RULES");
  measure::InputFile file(source);
  return parse_rules(file.text("a file of rules", max_rules_mebibytes), file.name());
}

} // namespace reaxis::cli

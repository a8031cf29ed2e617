#include "tools/reaxis/run/rules.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/input_file.h"
#include "tools/reaxis/run/job.h"

#include <fnmatch.h>

namespace reaxis::cli {
namespace {

constexpr size_t max_rules_mebibytes = 1;

std::vector<Rule> parse_rules(std::string_view text, const std::string &file_name) {
  std::vector<Rule> rules;
  for (const auto &[number, line] : core::content_lines(text, file_name)) {
    const std::string place = core::concat(file_name, ":", number);
    const size_t closing = line[0] == '"' || line[0] == '\'' ? line.find(line[0], 1) : line.npos;
    const size_t end = closing == line.npos ? line.find_first_of(" \t") : closing + 1;
    const std::string_view word = line.substr(0, end);
    // People put these between a name and what it stands for.
    const std::string_view pattern = closing == line.npos
                                         ? word.substr(0, word.find_last_not_of(":,;=") + 1)
                                         : word.substr(1, closing - 1);
    const std::string_view request =
        line.substr(std::min(line.find_first_not_of(" \t:,;=", end), line.size()));
    if (request.empty() ||
        (closing == line.npos && (word.find('(') != word.npos || starts_with_type(word))))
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

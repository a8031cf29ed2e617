#include "runtime/core/kernel/stage_schedules.h"

#include "runtime/core/kernel/schedule.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"

namespace reaxis::core {

std::vector<std::string> split_schedules(std::string_view text, std::span<const Problem> problems) {
  const std::vector<Line> lines = content_lines(text, "schedule");
  if (problems.size() == 1 && !lines.empty())
    return {to_string(parse_schedule(text, problems.front()))};
  if (lines.size() != problems.size())
    fail(Fault::input, "schedule: the request has ", problems.size(),
         " stages, each of which needs a line, but the text has ", lines.size());
  std::vector<std::string> schedules(lines.size());
  for (size_t index = 0; index < lines.size(); ++index)
    schedules[index] = to_string(parse_schedule(lines[index].text, problems[index]));
  return schedules;
}

} // namespace reaxis::core

#include "runtime/core/kernel/stage_schedules.h"

#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/kernel/schedule.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"

namespace reaxis::core {

std::string check_schedule(std::string_view text, const Problem &problem, const Target &target) {
  return target.is_gpu() ? to_string(gpu::parse_schedule(text, problem))
                         : to_string(parse_schedule(text, problem));
}

std::vector<std::string> split_schedules(std::string_view text, std::span<const Problem> problems,
                                         const Target &target) {
  const std::vector<Line> lines = content_lines(text, "schedule");
  if (problems.size() == 1 && !lines.empty())
    return {check_schedule(text, problems.front(), target)};
  if (lines.size() != problems.size())
    fail(Fault::input, "schedule: the request has ", problems.size(),
         " stages, each of which needs a line, but the text has ", lines.size());
  std::vector<std::string> schedules(lines.size());
  for (size_t index = 0; index < lines.size(); ++index)
    schedules[index] = check_schedule(lines[index].text, problems[index], target);
  return schedules;
}

} // namespace reaxis::core

// An input is a problem on its first line, and then a schedule for it.

#include "runtime/core/kernel/schedule.h"
#include "tests/fuzz/fuzzer.h"

using namespace reaxis::core;

void fuzz(std::string_view input) {
  const std::string_view first_line = input.substr(0, input.find('\n'));
  const Problem problem = parse_problem(first_line);
  const Schedule schedule = parse_schedule(input.substr(first_line.size()), problem);
  require("a schedule reads back",
          [&] { return parse_schedule(to_string(schedule), problem) == schedule; });
}

// The text in which a user gives the schedules of a whole request.

#pragma once

#include "runtime/core/kernel/problem.h"
#include "runtime/core/kernel/target.h"

#include <span>

namespace reaxis::core {

/// A schedule of the kind that `target` takes, checked and printed in full.
std::string check_schedule(std::string_view text, const Problem &problem, const Target &target);

/// The schedule for each of `problems`, checked and printed in full. `text` has a line for each, or
/// any number of lines for an only one. Blank lines and comments do not count.
std::vector<std::string> split_schedules(std::string_view text, std::span<const Problem> problems,
                                         const Target &target);

} // namespace reaxis::core

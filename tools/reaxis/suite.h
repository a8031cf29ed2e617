// What the subcommands that go through a list of cases have in common.

#pragma once

#include "tools/measure/case_file.h"

#include <reaxis/reaxis.hpp>

namespace reaxis::cli {

/// Visits every case, so that one failure does not cost the results of the rest. Failures are
/// printed and counted, except that of an only case, which passes through.
size_t for_each_case(std::span<const measure::Case> cases,
                     const std::function<void(const measure::Case &)> &visit);
/// Ends the command once its results are out.
void fail_if_any(size_t failures, size_t case_count);

size_t longest_name(std::span<const measure::Case> cases);
/// A line for each stage, as --schedule takes it.
std::string schedule_of(std::span<const StageInfo> stages);

} // namespace reaxis::cli

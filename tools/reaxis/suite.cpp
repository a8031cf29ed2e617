#include "tools/reaxis/suite.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <iostream>

namespace reaxis::cli {

size_t for_each_case(std::span<const measure::Case> cases,
                     const std::function<void(const measure::Case &)> &visit) {
  size_t failures = 0;
  for (const measure::Case &item : cases) {
    try {
      visit(item);
    } catch (const std::runtime_error &error) {
      if (cases.size() == 1)
        throw;
      std::cerr << "reaxis: " << item.name << ": " << error.what() << '\n';
      ++failures;
    }
  }
  return failures;
}

void fail_if_any(size_t failures, size_t case_count) {
  if (failures > 0)
    core::fail(core::Fault::unavailable, failures, " of ", case_count, " cases failed");
}

size_t longest_name(std::span<const measure::Case> cases) {
  size_t length = 0;
  for (const measure::Case &item : cases)
    length = std::max(length, item.name.size());
  return length;
}

std::string schedule_of(std::span<const StageInfo> stages) {
  return core::join(stages, "\n", [](const StageInfo &stage) {
    return stage.tier != Backend::generic && !stage.reason.empty() ? "# " + stage.reason
                                                                   : stage.schedule;
  });
}

} // namespace reaxis::cli

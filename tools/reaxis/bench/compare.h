#pragma once

#include <string>

namespace reaxis::cli {

/// Prints how each row changed between two files that `bench --format json` wrote.
void compare_results(const std::string &old_path, const std::string &new_path,
                     const std::string &format);

} // namespace reaxis::cli

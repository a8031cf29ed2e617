// A case file holds one case a line: a name, white space, and a request. `#` starts a comment.

#pragma once

#include "runtime/core/request/request.h"

#include <filesystem>

namespace reaxis::measure {

struct Case {
  std::string name;
  core::Request request;
};

/// Throws core::Error for the first bad line, which it names as `path:line`.
std::vector<Case> read_case_file(const std::filesystem::path &path);
/// The cases in the file that `source` names, or else the one request that it spells.
std::vector<Case> cases_from(const std::string &source);

} // namespace reaxis::measure

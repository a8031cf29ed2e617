// Rules say what to do with the tensors of a file. Like a case file, they have a name and a request
// a line, but a name may have the shell's wildcards.

#pragma once

#include <string>
#include <vector>

namespace reaxis::cli {

struct Rule {
  std::string place; ///< As `file:line`.
  std::string pattern, request;

  bool matches(const std::string &name) const;
};

/// Those in the file that `source` names, or else those that it spells. There is at least one.
std::vector<Rule> read_rules(const std::string &source);

} // namespace reaxis::cli

// Text files as people save them.

#pragma once

#include <string_view>
#include <vector>

namespace reaxis::core {

struct Line {
  int number; ///< From 1.
  std::string_view text;
};

/// The lines that hold more than blanks and a comment, trimmed of both, however they end and with
/// or without a byte order mark.
std::vector<Line> content_lines(std::string_view text, std::string_view file_name);

/// Blanks out comments, so that positions in messages still hold.
std::string without_comments(std::string_view text);

} // namespace reaxis::core

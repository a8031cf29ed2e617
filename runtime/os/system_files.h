// The small text files of /proc and /sys, any of which may be missing.

#pragma once

#include "runtime/os/file.h"

namespace reaxis::os {

inline std::string read_small_file(const std::filesystem::path &path) {
  return read_file(path, 1 << 16).value_or("");
}

/// The number that a file starts with, or 0.
inline int64_t read_number(const std::filesystem::path &path) {
  return std::strtoll(read_small_file(path).c_str(), nullptr, 10);
}

} // namespace reaxis::os

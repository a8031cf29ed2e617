// A file, a pipe or a device that the user named, read only as far as it is wanted.

#pragma once

#include "runtime/os/file.h"

#include <span>

namespace reaxis::measure {

/// Every failure is the user's fault, and its message names the file.
class InputFile {
public:
  /// `-` is standard input.
  explicit InputFile(const std::filesystem::path &path);

  const std::string &name() const { return name_; }
  /// Known beforehand only for a regular file.
  std::optional<size_t> size() const { return size_; }
  bool is_same_file(const std::filesystem::path &other) const;

  /// The first `count` bytes, or all if there are fewer. They last until more are asked for.
  std::string_view first(size_t count);
  /// All of it. Refuses a binary file by its start, and one too large for `what` by its size.
  std::string_view text(std::string_view what, size_t max_mebibytes);
  /// What has been read, to be changed in place.
  std::span<char> bytes() { return bytes_; }

private:
  [[noreturn]] void fail_to_read() const;

  std::string name_;
  os::Descriptor file_;
  std::optional<size_t> size_;
  std::string bytes_;
  bool at_end_ = false;
};

} // namespace reaxis::measure

// A file, a pipe or a device that the user named, read only as far as it is wanted.

#pragma once

#include "runtime/core/support/error.h"
#include "runtime/os/mapping.h"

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
  /// As `first`, but a regular file's bytes take no memory of this process's own. They last.
  std::string_view mapped(size_t count);
  /// Lets go of the pages of those that have been read.
  void release_pages() const;

  /// Calls `parse` on `input`, and puts the file's name before an error's message.
  auto naming(auto parse, const auto &input) const {
    try {
      return parse(input);
    } catch (const core::Error &error) {
      core::fail(error.fault(), name_, ": ", error.what());
    }
  }

private:
  [[noreturn]] void fail_to_read() const;

  std::string name_;
  os::Descriptor file_;
  std::optional<size_t> size_;
  size_t start_bytes_ = 0;
  std::optional<os::Mapping> mapping_;
  std::string bytes_;
  bool at_end_ = false;
};

} // namespace reaxis::measure

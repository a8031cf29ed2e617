// Writes where the user said to, as `cp` would, but a regular file whole or not at all.

#pragma once

#include "tools/reaxis/files/sink.h"

#include <filesystem>
#include <string_view>
#include <vector>

namespace reaxis::cli {

struct Output {
  Output(std::filesystem::path path, size_t bytes, std::function<void(Sink &)> make)
      : path(std::move(path)), bytes(bytes), make(std::move(make)) {}
  /// They are written one after another.
  Output(std::filesystem::path path, const std::vector<std::string_view> &pieces);

  std::filesystem::path path; ///< `-` is standard output.
  size_t bytes = 0;
  std::function<void(Sink &)> make; ///< It is called once, and may read the file that it replaces.
};

/// A file that may not be written, a full disk or an interrupt leaves every regular file among
/// `outputs` as it was. One that is written keeps its owner, permissions and other names.
void write_outputs(const std::vector<Output> &outputs);

/// Whether what is written to `path` goes where the command's results do.
bool is_standard_output(const std::filesystem::path &path);

} // namespace reaxis::cli

#pragma once

#include "runtime/os/file.h"

#include <vector>

namespace reaxis::runtime {

/// A folder of files that decide what code runs. Neither it nor a file in it is used unless only
/// this user and root can change it.
class CacheFolder {
public:
  struct File {
    std::string name;
    int64_t bytes;
    int64_t used_unix_nanoseconds;
  };

  /// At exit the host's log may be gone.
  enum class Log { faults, nothing };

  /// Opens `path` if it is there. An empty one stands for no cache.
  explicit CacheFolder(std::filesystem::path path, Log log = Log::faults);
  /// Makes it first if need be, private to the user.
  static CacheFolder create(const std::filesystem::path &path);

  const std::filesystem::path &path() const { return path_; }
  /// Whether it exists and is to be trusted. If not, it reads as empty, and the log is told why.
  bool is_usable() const { return usable_; }

  std::optional<std::string> read(const std::string &name) const;
  /// Throws on failure.
  void write(const std::string &name, std::string_view bytes, bool durable) const;
  void mark_used(const std::string &name) const;
  /// Returns whether the file is gone, and otherwise leaves the reason in `errno`.
  bool remove(const std::string &name) const;
  /// Only those whose names are such as Reaxis gives, as the folder may hold the user's files too.
  std::vector<File> files() const;

private:
  std::filesystem::path path_;
  os::Descriptor folder_;
  bool usable_ = false;
  Log log_;
};

/// Logs a fault of the cache unless it is the same as the last one, as it would be for each kernel.
void warn_about_cache(const std::string &message);

} // namespace reaxis::runtime

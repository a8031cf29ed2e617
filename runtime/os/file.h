#pragma once

#include <cerrno>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace reaxis::os {

/// Throws a Fault::unavailable that says `what`, then the meaning of `error`.
[[noreturn]] void fail_with_errno(std::string_view what, int error = errno);

/// Owns a file descriptor. A negative one stands for none.
class Descriptor {
public:
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(Descriptor &&other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Descriptor &operator=(Descriptor other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Descriptor();

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

private:
  int descriptor_;
};

/// The rest of a file, or nothing if it cannot be read or holds more than `max_bytes`.
std::optional<std::string> read_file(const Descriptor &file, size_t max_bytes);
std::optional<std::string> read_file(const std::filesystem::path &path, size_t max_bytes);

/// Returns false, with `errno` set, unless it wrote them all.
bool write_all(const Descriptor &file, std::string_view bytes);

/// Whether a file of this size would pass the process's limit, which raises a fatal signal.
bool exceeds_size_limit(size_t bytes);

/// How the name of a file that is not yet in its place starts.
inline constexpr std::string_view temporary_prefix = ".reaxis-tmp-";

/// A new file that is to take the place of `path`, and vanishes unless it does. Where the file
/// system allows, it has no name until then, so that not even a killed process leaves it behind.
class DraftFile {
public:
  /// `permissions` are before the umask. On failure `file()` is none, and `errno` is set.
  DraftFile(std::filesystem::path path, unsigned permissions);
  DraftFile(const DraftFile &) = delete;
  ~DraftFile();

  const Descriptor &file() const { return file_; }
  /// Returns false, with `errno` set, if `path` is still what it was.
  bool put_in_place();

private:
  std::filesystem::path path_, temporary_;
  bool has_name_ = false;
  Descriptor file_;
};

struct WriteOptions {
  unsigned permissions = 0666; ///< Before the umask.
  bool durable = true;         ///< Whether the contents must outlast a power cut.
};

/// Replaces whatever is named `path` with a file of `pieces`, one after another, or else leaves it.
void write_file_atomically(const std::filesystem::path &path,
                           std::initializer_list<std::string_view> pieces,
                           const WriteOptions &options = {});

} // namespace reaxis::os

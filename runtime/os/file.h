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

struct WriteOptions {
  unsigned permissions = 0666; ///< Before the umask. A file that exists keeps its own.
  bool durable = true;         ///< Whether the contents must outlast a power cut.
};

/// How the name of a file that is still being written starts.
inline constexpr std::string_view temporary_prefix = ".reaxis-tmp-";

/// Writes `pieces` one after another, so that `path` holds either all of them or what it held
/// before. A symbolic link is followed, and a device or a pipe is simply written to.
void write_file_atomically(const std::filesystem::path &path,
                           std::initializer_list<std::string_view> pieces,
                           const WriteOptions &options = {});

} // namespace reaxis::os

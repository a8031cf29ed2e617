#include "runtime/os/file.h"

#include "runtime/core/error.h"

#include <array>
#include <atomic>
#include <chrono>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace reaxis::os {
namespace {

namespace fs = std::filesystem;

bool write_all(const Descriptor &file, std::initializer_list<std::string_view> pieces) {
  for (std::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = write(file.get(), rest.data(), rest.size());
      if (written < 0 && errno != EINTR)
        return false;
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
  return true;
}

/// Writing past the limit on file sizes raises a signal that would end the process.
bool exceeds_size_limit(std::initializer_list<std::string_view> pieces) {
  rlim_t bytes = 0;
  for (const std::string_view piece : pieces)
    bytes += piece.size();
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur;
}

/// The clock tells apart processes that share a folder and, in their own containers, a pid.
std::string temporary_name() {
  static std::atomic<unsigned> serial;
  return core::concat(temporary_prefix, getpid(), '-', serial++, '-',
                      std::chrono::system_clock::now().time_since_epoch().count());
}

fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  std::error_code error;
  for (int links = 0; links < max_links && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

} // namespace

void fail_with_errno(std::string_view what, int error) {
  core::fail(core::Fault::unavailable, what, ": ", std::generic_category().message(error));
}

Descriptor::~Descriptor() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

std::optional<std::string> read_file(const Descriptor &file, size_t max_bytes) {
  std::string contents;
  std::array<char, 16 << 10> chunk;
  while (file && contents.size() <= max_bytes) {
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0)
      return contents;
    if (count > 0)
      contents.append(chunk.data(), count);
    else if (errno != EINTR)
      break;
  }
  return std::nullopt;
}

std::optional<std::string> read_file(const fs::path &path, size_t max_bytes) {
  return read_file(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), max_bytes);
}

void write_file_atomically(const fs::path &path, std::initializer_list<std::string_view> pieces,
                           const WriteOptions &options) {
  const std::string failure = "cannot write " + path.string();
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream, pieces))
      fail_with_errno(failure);
    return;
  }
  if (exceeds_size_limit(pieces))
    fail_with_errno(failure, EFBIG);

  const fs::path final_path = follow_links(path);
  const fs::path temporary = final_path.parent_path() / temporary_name();
  const Descriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, options.permissions));
  if (!file)
    fail_with_errno(failure);
  if (exists)
    fchmod(file.get(), existing.st_mode & 0777);
  if (!write_all(file, pieces) || (options.durable && fdatasync(file.get()) != 0) ||
      rename(temporary.c_str(), final_path.c_str()) != 0) {
    const int error = errno;
    unlink(temporary.c_str());
    fail_with_errno(failure, error);
  }
}

} // namespace reaxis::os

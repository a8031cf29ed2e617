#include "runtime/os/file.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace reaxis::os {
namespace {

namespace fs = std::filesystem;

/// The clock tells apart processes that share a folder and, in their own containers, a pid.
std::string temporary_name() {
  static std::atomic<unsigned> serial;
  return core::concat(temporary_prefix, getpid(), '-', serial++, '-',
                      std::chrono::system_clock::now().time_since_epoch().count());
}

/// Only through this folder can an ordinary user give a name to a file that has none.
constexpr const char *descriptor_folder = "/proc/self/fd/";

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

bool write_all(const Descriptor &file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

bool exceeds_size_limit(size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur;
}

DraftFile::DraftFile(fs::path path, unsigned permissions)
    : path_(std::move(path)), temporary_(path_.parent_path() / temporary_name()) {
  constexpr int flags = O_RDWR | O_CLOEXEC;
  if (access(descriptor_folder, X_OK) == 0)
    file_ = Descriptor(open((path_.parent_path() / ".").c_str(), flags | O_TMPFILE, permissions));
  if (!file_) {
    file_ = Descriptor(open(temporary_.c_str(), flags | O_CREAT | O_EXCL, permissions));
    has_name_ = bool(file_);
  }
}

DraftFile::~DraftFile() {
  if (has_name_)
    unlink(temporary_.c_str());
}

bool DraftFile::put_in_place() {
  // A link cannot replace a name, so even a file that has none goes by way of the temporary one.
  const std::string open_file = core::concat(descriptor_folder, file_.get());
  has_name_ = has_name_ || linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, temporary_.c_str(),
                                  AT_SYMLINK_FOLLOW) == 0;
  if (!has_name_ || rename(temporary_.c_str(), path_.c_str()) != 0)
    return false;
  has_name_ = false;
  return true;
}

void write_file_atomically(const fs::path &path, std::initializer_list<std::string_view> pieces,
                           const WriteOptions &options) {
  const std::string failure = "cannot write " + path.string();
  size_t bytes = 0;
  for (const std::string_view piece : pieces)
    bytes += piece.size();
  if (exceeds_size_limit(bytes))
    fail_with_errno(failure, EFBIG);

  DraftFile draft(path, options.permissions);
  const auto append = [&](std::string_view piece) { return write_all(draft.file(), piece); };
  if (!draft.file() || !std::ranges::all_of(pieces, append) ||
      (options.durable && fdatasync(draft.file().get()) != 0) || !draft.put_in_place())
    fail_with_errno(failure);
}

} // namespace reaxis::os

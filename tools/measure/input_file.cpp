#include "tools/measure/input_file.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace reaxis::measure {
namespace {

using core::fail;
using core::Fault;

constexpr size_t chunk_bytes = 256 << 10;

} // namespace

InputFile::InputFile(const std::filesystem::path &path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0)
    fail_to_read();
  // Standard input may be part of the way through its file, and those of /proc claim to be empty.
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    start_bytes_ = std::clamp<off_t>(lseek(file_.get(), 0, SEEK_CUR), 0, status.st_size);
    size_ = status.st_size - start_bytes_;
  }
}

bool InputFile::is_same_file(const std::filesystem::path &other) const {
  struct stat ours{}, theirs{};
  return fstat(file_.get(), &ours) == 0 && stat(other.c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

std::string_view InputFile::first(size_t count) {
  // A count may come from a header that lies, so memory goes only to bytes that exist.
  if (size_)
    bytes_.reserve(std::min(count, *size_ + chunk_bytes));
  while (bytes_.size() < count && !at_end_) {
    const size_t held = bytes_.size();
    bytes_.resize(std::min(count, held + chunk_bytes));
    const ssize_t added = read(file_.get(), bytes_.data() + held, bytes_.size() - held);
    if (added < 0 && errno != EINTR)
      fail_to_read();
    bytes_.resize(held + std::max<ssize_t>(added, 0));
    at_end_ = added == 0;
  }
  return std::string_view(bytes_).substr(0, count);
}

std::string_view InputFile::mapped(size_t count) {
  if (size_ && !mapping_)
    mapping_.emplace(file_, start_bytes_, *size_, os::Mapping::readable);
  if (!mapping_ || !*mapping_)
    return first(count);
  return {mapping_->bytes().data(), std::min(count, mapping_->bytes().size())};
}

void InputFile::release_pages() const {
  if (mapping_ && *mapping_)
    mapping_->release_pages();
}

std::string_view InputFile::text(std::string_view what, size_t max_mebibytes) {
  if (first(chunk_bytes).find('\0') != std::string_view::npos)
    fail(Fault::input, name_, ": ", what, " must be UTF-8 text");
  const size_t max_bytes = max_mebibytes << 20;
  if (size_.value_or(0) > max_bytes || first(max_bytes + 1).size() > max_bytes)
    fail(Fault::input, name_, ": ", what, " may have at most ", max_mebibytes, " MiB");
  return bytes_;
}

void InputFile::fail_to_read() const {
  fail(Fault::input, "cannot read ", name_, ": ", std::strerror(errno));
}

} // namespace reaxis::measure

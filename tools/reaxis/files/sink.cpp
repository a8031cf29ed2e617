#include "tools/reaxis/files/sink.h"

#include "runtime/os/mapping.h"

#include <fcntl.h>
#include <memory>

namespace reaxis::cli {
namespace {

/// An interrupt waits for no more than this to be written.
constexpr size_t piece_bytes = 4 << 20;
/// Below this, a buffer is cheaper than the page faults of a mapping.
constexpr size_t least_mapped_bytes = 32 << 20;

} // namespace

void Sink::write(std::string_view bytes) {
  for (size_t start = 0; start < bytes.size(); start += piece_bytes) {
    if (!os::write_all(file_, bytes.substr(start, piece_bytes)))
      os::fail_with_errno(failure_);
    if (signals_)
      signals_->check();
  }
  written_bytes_ += bytes.size();
}

void Sink::fill(size_t bytes, const std::function<void(char *)> &make) {
  if (signals_ && bytes >= least_mapped_bytes) {
    // A mapping could tell of a full disk only by a fatal signal.
    if (const int error = posix_fallocate(file_.get(), off_t(written_bytes_), off_t(bytes)))
      os::fail_with_errno(failure_, error);
    if (const os::Mapping mapping(file_, written_bytes_, bytes, os::Mapping::writable); mapping) {
      make(mapping.bytes().data());
      lseek(file_.get(), off_t(written_bytes_ += bytes), SEEK_SET);
      return signals_->check();
    }
  }
  const auto buffer = std::make_unique_for_overwrite<char[]>(bytes);
  make(buffer.get());
  write({buffer.get(), bytes});
}

} // namespace reaxis::cli

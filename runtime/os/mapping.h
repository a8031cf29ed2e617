#pragma once

#include "runtime/os/file.h"

#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace reaxis::os {

/// Bytes of a file, as memory that the page cache holds. It is false if they cannot be mapped.
class Mapping {
public:
  enum Access { readable = PROT_READ, writable = PROT_READ | PROT_WRITE };

  Mapping(const Descriptor &file, size_t offset_bytes, size_t bytes, Access access)
      : lead_bytes_(offset_bytes % getpagesize()), bytes_(bytes),
        start_(mmap(nullptr, lead_bytes_ + bytes, access, MAP_SHARED, file.get(),
                    off_t(offset_bytes - lead_bytes_))) {}
  Mapping(const Mapping &) = delete;
  ~Mapping() {
    if (*this)
      munmap(start_, lead_bytes_ + bytes_);
  }

  explicit operator bool() const { return start_ != MAP_FAILED; }
  std::span<char> bytes() const { return {static_cast<char *>(start_) + lead_bytes_, bytes_}; }
  /// Its pages stop counting as this process's, until they are next touched.
  void release_pages() const { madvise(start_, lead_bytes_ + bytes_, MADV_DONTNEED); }

private:
  size_t lead_bytes_, bytes_;
  void *start_;
};

} // namespace reaxis::os

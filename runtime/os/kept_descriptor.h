#pragma once

#include "runtime/os/file.h"

#include <sys/stat.h>

namespace reaxis::os {

/// Owns a descriptor from one call of the host's to the next. A host may close every descriptor
/// meanwhile, and open its own under the same number, so each use checks what the number names.
class KeptDescriptor {
public:
  /// Only a socket, a pipe or an unnamed file is told reliably from all that the host may open.
  explicit KeptDescriptor(int descriptor = -1);
  KeptDescriptor(KeptDescriptor &&other) noexcept { swap(other); }
  KeptDescriptor &operator=(KeptDescriptor other) noexcept {
    swap(other);
    return *this;
  }
  ~KeptDescriptor() { const Descriptor closing(get()); }

  /// Negative if there is none, or if the host has closed it.
  int get() const;
  explicit operator bool() const { return get() >= 0; }

private:
  void swap(KeptDescriptor &other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(identity_, other.identity_);
  }

  int descriptor_ = -1;
  std::pair<dev_t, ino_t> identity_;
};

} // namespace reaxis::os

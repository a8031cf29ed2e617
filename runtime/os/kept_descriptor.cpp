#include "runtime/os/kept_descriptor.h"

namespace reaxis::os {
namespace {

std::pair<dev_t, ino_t> identity_of(int descriptor) {
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0)
    return {};
  return {status.st_dev, status.st_ino};
}

} // namespace

KeptDescriptor::KeptDescriptor(int descriptor)
    : descriptor_(descriptor), identity_(identity_of(descriptor)) {}

int KeptDescriptor::get() const { return identity_of(descriptor_) == identity_ ? descriptor_ : -1; }

} // namespace reaxis::os

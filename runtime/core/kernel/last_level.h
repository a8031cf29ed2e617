#pragma once

#include "runtime/core/kernel/target.h"

#include <algorithm>

namespace reaxis::core {

/// How much of the last level to count on. The hundreds of MiB that a large server reports are
/// shared by as many cores, and are hardly nearer to one of them than memory is.
inline int64_t usable_last_level_bytes(const CacheSizes &caches) {
  return std::min<int64_t>(caches.l3_bytes, 64 << 20);
}

} // namespace reaxis::core

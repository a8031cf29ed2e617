#pragma once

#include "runtime/core/kernel.h"

#include <reaxis/reaxis.hpp>

namespace reaxis::cli {

/// The tuning records that are in the cache folder when this is made.
class TuningRecords {
public:
  /// The back end and the schedule that a plan would take for `wanted`, if any record has them.
  std::optional<core::KernelSpec> find(const core::KernelSpec &wanted) const;

private:
  std::vector<CacheEntry> entries_ = list_cache();
};

} // namespace reaxis::cli

#pragma once

#include "runtime/format/cache_entry.h"

namespace reaxis::cli {

/// Those that the runtime finds in its cache folder now, and trusts.
runtime::TuningRecords cached_tuning_records();

} // namespace reaxis::cli

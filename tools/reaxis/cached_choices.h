// What the runtime's cache folder holds about the choice of a schedule.

#pragma once

#include "runtime/format/cache_entry.h"

namespace reaxis::cli {

/// Those that the runtime would read.
runtime::TuningRecords cached_tuning_records();
/// Later plans follow `winner`, if the search among `searched` has left a record for its Problem.
void replace_tuning_record(const core::KernelSpec &winner, core::BackendId searched);
/// What plans have learned about the kernel for `spec`, the latest first.
std::vector<runtime::Lesson> cached_lessons(core::KernelSpec spec);

} // namespace reaxis::cli

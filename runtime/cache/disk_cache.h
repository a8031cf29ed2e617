// Kernels and tuning records on disk. A cache is a convenience: whatever goes wrong in loading or
// saving goes to the log, and the process carries on from memory.

#pragma once

#include "runtime/cache/cache_folder.h"
#include "runtime/format/cache_entry.h"

namespace reaxis::runtime::disk_cache {

/// A damaged entry is discarded.
std::optional<KernelEntry> load(const CacheFolder &folder, const core::KernelSpec &spec);
/// Evicts the least recently used kernels when the folder outgrows its limit.
void save(const core::KernelSpec &spec, const core::Kernel &kernel);
/// Adds to the kernel's entry, if there is one. It throws and never logs, as it may run at exit.
void save_lessons(const core::KernelSpec &spec, std::vector<Lesson> lessons);

/// The winner of an earlier search that suits the problem, target and back end of `wanted`.
std::optional<core::KernelSpec> load_tuning(const CacheFolder &folder,
                                            const core::KernelSpec &wanted);
void save_tuning(const core::KernelSpec &winner, core::BackendId searched);

struct Listing {
  std::string path, problem, target, schedule;
  core::BackendId backend = core::BackendId::automatic;
  bool is_tuning_record = false;
  bool is_usable = false;
  int64_t bytes = 0;
  int64_t used_unix_seconds = 0;
};

/// Most recently used first.
std::vector<Listing> list();
/// Throws if a file cannot be removed.
void clear(bool kernels, bool tuning_records);

} // namespace reaxis::runtime::disk_cache

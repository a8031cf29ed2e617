#include "tools/reaxis/cached_choices.h"

#include "runtime/os/file.h"

#include <reaxis/reaxis.hpp>

namespace reaxis::cli {
namespace {

/// Only a file that the runtime trusts and can decode is listed with a problem.
std::optional<std::string> read_entry(std::span<const CacheEntry> entries,
                                      const std::string &name) {
  for (const CacheEntry &entry : entries)
    if (entry.path.ends_with(name) && !entry.problem.empty())
      return os::read_file(entry.path, entry.bytes);
  return std::nullopt;
}

} // namespace

runtime::TuningRecords cached_tuning_records() {
  return {[entries = list_cache()](const std::string &name) { return read_entry(entries, name); }};
}

void replace_tuning_record(const core::KernelSpec &winner, core::BackendId searched) {
  const std::string name = runtime::tuning_file_name(winner.problem, winner.target, searched);
  for (const CacheEntry &entry : list_cache())
    if (entry.path.ends_with(name))
      os::write_file_atomically(entry.path, {runtime::encode_tuning_record(winner)},
                                {.permissions = 0600});
  clear_cache(REAXIS_CACHE_MEMORY);
}

std::vector<runtime::Lesson> cached_lessons(core::KernelSpec spec) {
  if (spec.backend == core::BackendId::automatic)
    spec.backend = core::compiling_backends[0];
  const auto bytes = read_entry(list_cache(), runtime::kernel_file_name(spec));
  return bytes ? runtime::decode_kernel_entry(*bytes).lessons : std::vector<runtime::Lesson>();
}

} // namespace reaxis::cli

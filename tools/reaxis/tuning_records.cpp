#include "tools/reaxis/tuning_records.h"

#include "runtime/format/cache_entry.h"

namespace reaxis::cli {

std::optional<core::KernelSpec> TuningRecords::find(const core::KernelSpec &wanted) const {
  const auto read = [&](core::Backend searched) -> std::optional<core::KernelSpec> {
    const std::string name = runtime::tuning_file_name(wanted.problem, wanted.target, searched);
    for (const CacheEntry &entry : entries_)
      if (entry.path.ends_with(name) && entry.problem == to_string(wanted.problem) &&
          entry.target == to_string(wanted.target))
        return {{wanted.problem, wanted.target, core::Backend(entry.backend), entry.schedule}};
    return std::nullopt;
  };
  return runtime::choose_tuning_record(wanted.backend, read);
}

} // namespace reaxis::cli

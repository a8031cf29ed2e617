#include "tools/reaxis/tuning_records.h"

#include "runtime/os/file.h"

#include <reaxis/reaxis.hpp>

namespace reaxis::cli {

runtime::TuningRecords cached_tuning_records() {
  return {[entries = list_cache()](const std::string &name) -> std::optional<std::string> {
    for (const CacheEntry &entry : entries)
      if (entry.path.ends_with(name) && !entry.problem.empty())
        return os::read_file(entry.path, entry.bytes);
    return std::nullopt;
  }};
}

} // namespace reaxis::cli

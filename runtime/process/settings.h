// What the host can change for the whole process, by name or through the environment.

#pragma once

#include "runtime/core/kernel/target.h"

#include <filesystem>
#include <memory>
#include <optional>

namespace reaxis::runtime {

struct Settings {
  std::filesystem::path cache_dir; ///< Empty for none.
  int64_t memory_limit_bytes = 0;
  int64_t disk_limit_bytes = 0;
  int threads = 0; ///< 0 for every usable CPU.
  core::Target target;
  std::filesystem::path worker;
  double worker_timeout_seconds = 0;
  bool learning = true;
  bool perf_map = false;
};

/// The settings as they are now. The first use reads the environment.
std::shared_ptr<const Settings> settings();
/// Rises with each change. It takes no lock.
uint64_t settings_version();

/// No `value` restores the default, which the environment may give.
void set_setting(std::string_view name, std::optional<std::string_view> value);
std::string get_setting(std::string_view name);

/// The `threads` setting with 0 resolved. Only the first use after a change or a fork takes a lock.
int default_thread_count();

} // namespace reaxis::runtime

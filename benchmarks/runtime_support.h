// What the programs that measure the runtime share.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <reaxis/reaxis.hpp>

namespace reaxis::measure {

inline void require(bool condition, const char *what) {
  if (!condition)
    throw std::runtime_error(std::string("check failed: ") + what);
}

/// Runs `body` on one thread against an empty cache folder, and returns the exit status.
inline int run_with_cold_cache(const std::function<void()> &body) {
  std::string folder = std::filesystem::temp_directory_path() / "reaxis-benchmark-XXXXXX";
  int status = 0;
  try {
    require(mkdtemp(folder.data()) != nullptr, "a temporary folder can be made");
    set_setting("cache_dir", folder);
    set_setting("threads", "1");
    body();
    wait();
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  std::filesystem::remove_all(folder);
  return status;
}

} // namespace reaxis::measure

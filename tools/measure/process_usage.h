// What this process holds of the system, read from /proc.

#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <unistd.h>
#include <vector>

namespace reaxis::measure {

inline int64_t count_entries(const std::filesystem::path &folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

inline int64_t thread_count() { return count_entries("/proc/self/task"); }
inline int64_t descriptor_count() { return count_entries("/proc/self/fd"); }

/// Those that write to a file which this process keeps for a worker's output.
inline std::vector<pid_t> worker_processes() {
  namespace fs = std::filesystem;
  std::vector<pid_t> workers;
  std::error_code ignored;
  for (const auto &own : fs::directory_iterator("/proc/self/fd")) {
    if (!fs::read_symlink(own, ignored).string().starts_with("/memfd:reaxis-worker"))
      continue;
    for (const auto &process : fs::directory_iterator("/proc"))
      if (fs::equivalent(process.path() / "fd/1", own, ignored))
        workers.push_back(std::stoi(process.path().filename()));
  }
  return workers;
}

inline int64_t resident_bytes(pid_t process) {
  int64_t pages = 0, resident_pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

} // namespace reaxis::measure

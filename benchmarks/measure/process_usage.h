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

inline std::vector<pid_t> child_processes() {
  std::vector<pid_t> children;
  for (const auto &entry : std::filesystem::directory_iterator("/proc")) {
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line);
    // The line reads "pid (name) state parent ...", and the name may hold anything.
    const size_t name_end = line.rfind(')');
    if (name_end != line.npos && std::stoi(line.substr(name_end + 4)) == getpid())
      children.push_back(std::stoi(line));
  }
  return children;
}

inline int64_t resident_bytes(pid_t process) {
  int64_t pages = 0, resident_pages = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

} // namespace reaxis::measure

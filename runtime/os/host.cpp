#include "runtime/os/host.h"

#include "runtime/os/file.h"

#include <algorithm>
#include <array>
#include <sched.h>
#include <sstream>
#include <unistd.h>

namespace reaxis::os {
namespace {

namespace fs = std::filesystem;

core::Isa host_isa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4"))
    return core::Isa::x86_64_v4;
  if (__builtin_cpu_supports("x86-64-v3"))
    return core::Isa::x86_64_v3;
  return __builtin_cpu_supports("x86-64-v2") ? core::Isa::x86_64_v2 : core::Isa::x86_64;
#elif defined(__aarch64__)
  return core::Isa::aarch64;
#else
#error "Reaxis supports x86-64 and AArch64"
#endif
}

std::string read_small_file(const fs::path &path) { return read_file(path, 1 << 16).value_or(""); }

/// The number that a file starts with, or 0.
int64_t read_number(const fs::path &path) {
  return std::strtoll(read_small_file(path).c_str(), nullptr, 10);
}

/// Always those of CPU 0, so that cache keys do not depend on where a process happens to run.
/// Unlike sysconf, sysfs gives the last level that one core reaches, not the package's total.
int64_t data_cache_bytes(int level, int64_t fallback) {
  for (int index = 0; index < 8; ++index) {
    const fs::path cache = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    if (read_number(cache / "level") != level ||
        read_small_file(cache / "type").starts_with("Instruction"))
      continue;
    if (const int64_t kibibytes = read_number(cache / "size"); kibibytes > 0)
      return kibibytes << 10;
  }
#ifdef _SC_LEVEL1_DCACHE_SIZE
  constexpr std::array names{_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE};
  if (const long bytes = sysconf(names[level - 1]); bytes > 0)
    return bytes;
#endif
  return fallback;
}

std::optional<int> cpu_quota(const fs::path &group) {
  int64_t quota = 0, period = 0;
  if (!(std::istringstream(read_small_file(group / "cpu.max")) >> quota >> period)) {
    quota = read_number(group / "cpu.cfs_quota_us");
    period = read_number(group / "cpu.cfs_period_us");
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return int(std::min<int64_t>((quota - 1) / period + 1, INT32_MAX));
}

} // namespace

core::Target host_target() {
  core::Target target{.isa = host_isa()};
  target.l1_bytes = data_cache_bytes(1, target.l1_bytes);
  target.l2_bytes = data_cache_bytes(2, target.l2_bytes);
  target.l3_bytes = data_cache_bytes(3, target.l3_bytes);
  return target;
}

std::optional<int> cgroup_cpu_limit(const std::string &membership, const fs::path &root) {
  std::optional<int> limit;
  std::istringstream lines(membership);
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    // A container may see its own group at the root, under a path that does not exist for it.
    for (fs::path path = fs::path(group).relative_path();; path = path.parent_path()) {
      if (const auto quota = cpu_quota(root / controllers / path))
        limit = std::min(*quota, limit.value_or(*quota));
      if (path.empty())
        break;
    }
  }
  return limit;
}

int usable_cpu_count() {
  std::array<cpu_set_t, 8> sets{};
  const int count = sched_getaffinity(getpid(), sizeof sets, sets.data()) == 0
                        ? CPU_COUNT_S(sizeof sets, sets.data())
                        : int(sysconf(_SC_NPROCESSORS_ONLN));
  const auto quota = cgroup_cpu_limit(read_small_file("/proc/self/cgroup"), "/sys/fs/cgroup");
  return std::max(1, std::min(count, quota.value_or(count)));
}

} // namespace reaxis::os

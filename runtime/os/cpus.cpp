#include "runtime/os/cpus.h"

#include "runtime/os/system_files.h"

#include <algorithm>
#include <dlfcn.h>
#include <sstream>
#include <unistd.h>
#include <vector>

namespace reaxis::os {
namespace {

namespace fs = std::filesystem;

int cpu_count(const CpuMask &cpus) { return CPU_COUNT_S(sizeof cpus, cpus.data()); }

void add_thread(CpuMask &cpus, pid_t thread) {
  if (CpuMask own{}; sched_getaffinity(thread, sizeof own, own.data()) == 0)
    CPU_OR_S(sizeof cpus, cpus.data(), cpus.data(), own.data());
}

/// Adds the places of the OpenMP runtime in `library`, which lie within the affinity that the
/// process had before that runtime bound its main thread.
void add_places(CpuMask &cpus, void *library) {
  const auto place_count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list =
      reinterpret_cast<void (*)(int, int *)>(dlsym(library, "omp_get_place_proc_ids"));
  if (!place_count || !size_of || !list)
    return;
  for (int place = place_count(); place-- > 0;) {
    std::vector<int> members(size_of(place));
    list(place, members.data());
    for (const int cpu : members)
      CPU_SET_S(cpu, sizeof cpus, cpus.data());
  }
}

/// Asking a runtime for its places may start it, so none is asked unless it was told to bind.
void add_openmp_places(CpuMask &cpus) {
  constexpr std::array variables{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                 "KMP_AFFINITY"};
  if (std::ranges::none_of(variables, secure_getenv))
    return;
  add_places(cpus, RTLD_DEFAULT);
  // A plug-in or a Python module keeps the libraries that it loads to itself.
  for (const char *name : {"libgomp.so.1", "libomp.so", "libomp.so.5", "libiomp5.so"})
    if (void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
      add_places(cpus, library);
      dlclose(library);
    }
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

CpuMask process_cpus() {
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  CpuMask cpus{};
  add_thread(cpus, 0);
  add_thread(cpus, getpid());
  std::error_code error;
  for (fs::directory_iterator thread("/proc/self/task", error), end;
       thread != end && cpu_count(cpus) < online; thread.increment(error))
    add_thread(cpus, pid_t(std::strtol(thread->path().filename().c_str(), nullptr, 10)));
  if (cpu_count(cpus) < online)
    add_openmp_places(cpus);
  return cpus;
}

int usable_cpu_count() {
  const int count = cpu_count(process_cpus());
  const auto quota = cgroup_cpu_limit(read_small_file("/proc/self/cgroup"), "/sys/fs/cgroup");
  return std::max(1, std::min(count, quota.value_or(count)));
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

} // namespace reaxis::os

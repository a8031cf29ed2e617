// The CPUs that this process may use.

#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <sched.h>

namespace reaxis::os {

/// An affinity mask with room for as many CPUs as Linux supports.
using CpuMask = std::array<cpu_set_t, 8>;

/// Those on which any thread of the process may run, with the places of an OpenMP runtime that
/// binds its threads. One pinned thread, even the main one, says nothing of the others.
CpuMask process_cpus();

/// How many CPUs the process can keep busy, given those and its cgroup's quota.
int usable_cpu_count();

/// The tightest CPU quota, rounded up, on the cgroups that `membership` lists in the format of
/// /proc/self/cgroup and on their ancestors under `root`. Versions 1 and 2 are understood.
std::optional<int> cgroup_cpu_limit(const std::string &membership,
                                    const std::filesystem::path &root);

} // namespace reaxis::os

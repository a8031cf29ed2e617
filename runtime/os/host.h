// What this machine offers the process.

#pragma once

#include "runtime/core/target.h"

#include <filesystem>
#include <optional>

namespace reaxis::os {

/// The widest ISA level that the CPU and the system support, and the cache sizes of one core.
core::Target host_target();

/// How many CPUs the process can keep busy, given its affinity and its cgroup's quota.
int usable_cpu_count();

/// The tightest CPU quota, rounded up, on the cgroups that `membership` lists in the format of
/// /proc/self/cgroup and on their ancestors under `root`. Versions 1 and 2 are understood.
std::optional<int> cgroup_cpu_limit(const std::string &membership,
                                    const std::filesystem::path &root);

} // namespace reaxis::os

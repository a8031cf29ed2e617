#include "runtime/os/host.h"

#include "runtime/core/cpuid.h"
#include "runtime/os/system_files.h"

#include <array>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace reaxis::os {
namespace {

namespace fs = std::filesystem;

#if defined(__x86_64__)
/// The compiler's own test knows only Intel's and AMD's CPUs.
core::CpuidBits read_cpuid() {
  constexpr uint32_t osxsave = 1 << 27;
  core::CpuidBits found;
  uint32_t unused = 0;
  __get_cpuid(1, &unused, &unused, &found.leaf_1_ecx, &unused);
  __get_cpuid(0x8000'0001, &unused, &unused, &found.extended_leaf_1_ecx, &unused);
  __get_cpuid_count(7, 0, &unused, &found.leaf_7_ebx, &unused, &unused);
  if (found.leaf_1_ecx & osxsave)
    asm volatile("xgetbv" : "=a"(found.xcr0), "=d"(unused) : "c"(0));
  return found;
}

core::Isa host_isa() {
  using core::Isa;
  const core::CpuidBits found = read_cpuid();
  for (const Isa isa : {Isa::x86_64_v4, Isa::x86_64_v3, Isa::x86_64_v2}) {
    const core::CpuidBits required = core::required_cpuid_bits(isa);
    if (((required.leaf_1_ecx & ~found.leaf_1_ecx) | (required.leaf_7_ebx & ~found.leaf_7_ebx) |
         (required.extended_leaf_1_ecx & ~found.extended_leaf_1_ecx) |
         (required.xcr0 & ~found.xcr0)) == 0)
      return isa;
  }
  return Isa::x86_64;
}
#elif defined(__aarch64__)
core::Isa host_isa() { return core::Isa::aarch64; }
#else
#error "Reaxis supports x86-64 and AArch64"
#endif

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

} // namespace

core::Target host_target() {
  core::Target target{.isa = host_isa()};
  target.l1_bytes = data_cache_bytes(1, target.l1_bytes);
  target.l2_bytes = data_cache_bytes(2, target.l2_bytes);
  target.l3_bytes = data_cache_bytes(3, target.l3_bytes);
  return target;
}

} // namespace reaxis::os

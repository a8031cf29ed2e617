#include "runtime/os/host.h"

#include "runtime/os/system_files.h"

#include <array>
#include <map>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace reaxis::os {
namespace {

namespace fs = std::filesystem;

#if defined(__x86_64__)
uint32_t read_word(core::CpuidWord word) {
  std::array<uint32_t, 4> found{};
  if (word != core::xcr0)
    __get_cpuid_count(word.leaf, 0, &found[0], &found[1], &found[2], &found[3]);
  else if (read_word(core::basic_ecx) & bit_OSXSAVE)
    asm volatile("xgetbv" : "=a"(found[0]), "=d"(found[3]) : "c"(0));
  return found[word.index];
}

/// The compiler's own test knows only Intel's and AMD's CPUs.
core::Target all_features() {
  core::Target target;
  std::map<core::CpuidWord, uint32_t> words; // A virtual machine is slow to answer.
  for (size_t row = 0; row < std::size(core::features); ++row) {
    const core::Feature &feature = core::features[row];
    if (!words.contains(feature.word))
      words[feature.word] = read_word(feature.word);
    if ((words[feature.word] & feature.bits) == feature.bits)
      target.features |= core::Features{1} << row;
  }
  return target;
}
#elif defined(__aarch64__)
core::Target all_features() { return {core::Architecture::aarch64}; }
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
  const core::CacheSizes usual;
  const core::Target cpu = all_features();
  core::Target target = target_of(cpu.level(), {data_cache_bytes(1, usual.l1_bytes),
                                                data_cache_bytes(2, usual.l2_bytes),
                                                data_cache_bytes(3, usual.l3_bytes)});
  target.features |= cpu.features & core::extras_of(cpu.level());
  return target;
}

} // namespace reaxis::os

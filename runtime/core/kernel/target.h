// A Target is the machine that a kernel is planned and compiled for.

#pragma once

#include "runtime/core/kernel/features.h"

#include <string>
#include <vector>

namespace reaxis::core {

inline constexpr int64_t cache_line_bytes = 64;

/// Those that one core reaches.
struct CacheSizes {
  int64_t l1_bytes = 32 << 10;
  int64_t l2_bytes = 1 << 20;
  int64_t l3_bytes = 32 << 20;
  bool operator==(const CacheSizes &) const = default;
};

inline constexpr int64_t max_alignment_bytes = 16;

/// The powers of two that divide the lowest address on each side. Only a GPU's code counts on it.
struct Alignment {
  int64_t src_bytes = max_alignment_bytes, dst_bytes = max_alignment_bytes;

  bool suffices_for(const Alignment &needed) const {
    return src_bytes >= needed.src_bytes && dst_bytes >= needed.dst_bytes;
  }
  bool operator==(const Alignment &) const = default;
};

/// Text: `x86-64-v4+avx512vbmi l1=32768 l2=524288 l3=33554432`, or `sm_90 src_align=4
/// dst_align=16`. A size that is left out takes its default.
struct Target {
  Architecture architecture = Architecture::x86_64;
  Features features = 0;
  CacheSizes caches;
  int gpu_level = 0;
  Alignment alignment;

  bool is_gpu() const { return architecture == Architecture::nvptx; }
  bool is_aarch64() const { return architecture == Architecture::aarch64; }
  bool has(Features wanted) const { return (features & wanted) == wanted; }
  /// Whether this machine runs code compiled for `code`.
  bool runs(const Target &code) const {
    return architecture == code.architecture && has(code.features);
  }
  /// Of a CPU: the highest whose every feature it has.
  const Level &level() const;
  std::vector<Feature> feature_rows() const;

  int64_t vector_bytes() const {
    return has(feature("avx512bw")) ? 64 : has(feature("avx2")) ? 32 : 16;
  }
  int vector_registers() const { return is_aarch64() || has(feature("avx512vl")) ? 32 : 16; }
  bool masks_accesses() const { return has(feature("avx512bw") | feature("avx512vl")); }
  bool converts_f16() const { return is_aarch64() || is_gpu() || has(feature("f16c")); }
  bool fuses_multiply_add() const { return is_aarch64() || is_gpu() || has(feature("fma")); }
  bool looks_up_bytes() const { return is_aarch64() || has(feature("ssse3")); }
  bool rounds_to_integers() const { return is_aarch64() || is_gpu() || has(feature("sse4.1")); }
  bool operator==(const Target &) const = default;
};

/// With exactly the features of `level`.
Target target_of(const Level &level, const CacheSizes &caches = {});
/// For the highest level that a GPU of this capability reaches. Throws if there is none.
Target gpu_target(int capability);
/// The features that a CPU of `level` may have besides.
Features extras_of(const Level &level);

Target parse_target(std::string_view text);
std::string to_string(const Target &target);

/// What names the machine in a tuning record: the highest whole level, and the cache sizes. Users
/// keep those records, so this text never changes, and every schedule runs on any CPU of its level.
std::string tuning_key(const Target &target);

} // namespace reaxis::core

// What calls have shown about the schedules of a kernel.

#pragma once

#include "runtime/core/kernel/kernel.h"

namespace reaxis::runtime {

/// In one Situation.
inline constexpr int max_calls_to_learn = 50;

/// In place of a schedule's number. The generic kernel is in the race so that none loses to it.
inline constexpr int64_t generic_choice = core::max_alternatives + 1;

/// Timing a kernel alone favours stores that bypass the cache, but whatever reads the output next
/// has to fetch it from memory. This multiplies their time, where it would have stayed in the
/// cache.
inline double bypass_handicap(int64_t traffic_bytes, int64_t last_level_bytes) {
  return traffic_bytes <= last_level_bytes / 4 ? 1.15 : 1;
}

/// What is known before a call, and bears on which schedule is fastest for it.
struct Situation {
  uint8_t traffic_log2 = 0; ///< Of the bytes read and written, rounded down.
  uint8_t threads_log2 = 0; ///< Rounded up.
  bool dst_is_aligned = false;

  /// Never 0.
  uint32_t code() const {
    return 1U << 17 | dst_is_aligned << 16 | threads_log2 << 8 | traffic_log2;
  }
  static Situation of_code(uint32_t code) {
    return {uint8_t(code), uint8_t(code >> 8), (code >> 16 & 1) != 0};
  }
  bool operator==(const Situation &) const = default;
};

struct Lesson {
  Situation situation;
  int64_t choice = 0; ///< As in KernelParams, or `generic_choice`.
  int64_t nanoseconds_per_gib = 0;
  bool operator==(const Lesson &) const = default;
};

} // namespace reaxis::runtime

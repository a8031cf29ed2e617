// How the runtime shows what happened: counters, the host's log and perf's map.

#pragma once

#include "runtime/core/support/error.h"

#include <atomic>
#include <reaxis/reaxis.h>

namespace reaxis::runtime {

/// The running totals of reaxis_stats.
struct Counters {
  std::atomic<uint64_t> compiles, compile_failures, compile_nanoseconds;
  std::atomic<uint64_t> memory_hits, disk_hits, misses, memory_evictions, disk_evictions;
  std::atomic<uint64_t> workers_started, one_shot_calls, one_shot_generic_calls;
};
inline constinit Counters counters{};

using LogFunction = void (*)(void *context, reaxis_log_level level, const char *message);

void set_log(LogFunction function, void *context);
/// Drops all later messages without waiting for a current one, as the process exits.
void silence_log();
/// Runs the host's code, so the caller must hold no StateMutex.
void log(reaxis_log_level level, const std::string &message);

template <typename... Parts>
void log_info(const Parts &...parts) {
  log(REAXIS_LOG_INFO, core::concat(parts...));
}
template <typename... Parts>
void log_warning(const Parts &...parts) {
  log(REAXIS_LOG_WARNING, core::concat(parts...));
}

/// Tells Linux's perf what the code at `address` is.
void add_to_perf_map(const void *address, size_t bytes, const std::string &name);

} // namespace reaxis::runtime

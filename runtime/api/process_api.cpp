#include "runtime/api/boundary.h"
#include "runtime/cache/compile_queue.h"
#include "runtime/cache/disk_cache.h"
#include "runtime/cache/lessons.h"
#include "runtime/cache/memory_cache.h"
#include "runtime/cuda/images.h"
#include "runtime/process/report.h"
#include "runtime/process/settings.h"

using namespace reaxis;
using namespace reaxis::runtime;

reaxis_status reaxis_wait() {
  return guarded([] {
    compile_queue::wait_until_empty();
    lessons::save();
  });
}

reaxis_status reaxis_setting_set(const char *name, const char *value) {
  return guarded([&] {
    lessons::save();
    set_setting(&required(name, "the name"),
                value ? std::optional<std::string_view>(value) : std::nullopt);
    memory_cache::trim();
  });
}

reaxis_status reaxis_setting_get(const char *name, char **value) {
  return hand_over(value, [&] { return new_text(get_setting(&required(name, "the name"))); });
}

void reaxis_log_set(LogFunction log, void *context) { set_log(log, context); }

reaxis_status reaxis_stats_get(reaxis_stats *stats) {
  return guarded([&] {
    const size_t size = required(stats, "the place for the result").size;
    check_size(stats, size, size, "reaxis_stats");
    const reaxis_stats totals{.size = size,
                              .compiles = counters.compiles,
                              .compile_failures = counters.compile_failures,
                              .compile_seconds = double(counters.compile_nanoseconds) * 1e-9,
                              .memory_hits = counters.memory_hits,
                              .disk_hits = counters.disk_hits,
                              .misses = counters.misses,
                              .memory_evictions = counters.memory_evictions,
                              .disk_evictions = counters.disk_evictions,
                              .memory_bytes = uint64_t(memory_cache::bytes_held()),
                              .workers_started = counters.workers_started,
                              .one_shot_calls = counters.one_shot_calls,
                              .one_shot_generic_calls = counters.one_shot_generic_calls};
    std::memset(stats, 0, size);
    std::memcpy(stats, &totals, std::min(size, sizeof totals));
  });
}

reaxis_status reaxis_cache_list(void (*visit)(void *, const reaxis_cache_entry *), void *context) {
  return guarded([&] {
    required(visit, "the visitor");
    lessons::save();
    for (const disk_cache::Listing &file : disk_cache::list()) {
      const reaxis_cache_entry entry{.size = sizeof entry,
                                     .path = file.path.c_str(),
                                     .problem = file.problem.c_str(),
                                     .target = file.target.c_str(),
                                     .schedule = file.schedule.c_str(),
                                     .backend = reaxis_backend(file.backend),
                                     .is_tuning_record = file.is_tuning_record,
                                     .is_usable = file.is_usable,
                                     .bytes = uint64_t(file.bytes),
                                     .used_unix_seconds = file.used_unix_seconds};
      visit(context, &entry);
    }
  });
}

reaxis_status reaxis_cache_clear(uint32_t caches) {
  return guarded([&] {
    if (caches & ~uint32_t{REAXIS_CACHE_MEMORY | REAXIS_CACHE_DISK | REAXIS_CACHE_TUNING})
      core::fail(core::Fault::input, "the mask ", caches, " names a cache that does not exist");
    lessons::save();
    if (caches & REAXIS_CACHE_MEMORY) {
      memory_cache::clear();
      cuda::unload_unused();
    }
    if (caches & (REAXIS_CACHE_DISK | REAXIS_CACHE_TUNING))
      disk_cache::clear(caches & REAXIS_CACHE_DISK, caches & REAXIS_CACHE_TUNING);
  });
}

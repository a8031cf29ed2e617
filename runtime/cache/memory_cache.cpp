#include "runtime/cache/memory_cache.h"

#include "runtime/process/report.h"
#include "runtime/process/settings.h"
#include "runtime/process/sync.h"

#include <list>
#include <unordered_map>

namespace reaxis::runtime::memory_cache {
namespace {

/// The nodes of the list and the map.
constexpr int64_t entry_overhead_bytes = 160;
/// Keeps an insertion quick when more than the limit is pinned.
constexpr size_t max_pinned_per_insertion = 64;

struct Entry {
  std::string key;
  std::shared_ptr<void> value;
  int64_t bytes;
};

struct Cache {
  using Position = std::list<Entry>::iterator;

  void remove(Position entry) {
    bytes -= entry->bytes;
    index.erase(entry->key);
    entries.erase(entry);
  }

  void mark_used(Position entry) { entries.splice(entries.begin(), entries, entry); }

  void evict_down_to(int64_t limit_bytes, size_t max_pinned) {
    for (size_t pinned = 0; bytes > limit_bytes && pinned < std::min(max_pinned, entries.size());) {
      const auto oldest = std::prev(entries.end());
      if (oldest->value.use_count() > 1) {
        mark_used(oldest);
        ++pinned;
      } else {
        remove(oldest);
        ++counters.memory_evictions;
        pinned = 0;
      }
    }
  }

  StateMutex mutex;
  std::list<Entry> entries; ///< Most recently used first.
  std::unordered_map<std::string_view, Position> index;
  int64_t bytes = 0;
};
Cache &cache = *new Cache;

} // namespace

std::shared_ptr<void> untyped::find(std::string_view key) {
  const std::lock_guard lock(cache.mutex);
  const auto found = cache.index.find(key);
  if (found == cache.index.end())
    return nullptr;
  cache.mark_used(found->second);
  return found->second->value;
}

std::shared_ptr<void> untyped::insert(std::string_view key, std::shared_ptr<void> value,
                                      int64_t bytes) {
  const int64_t limit_bytes = settings()->memory_limit_bytes;
  std::list<Entry> node{{std::string(key), value, bytes + std::ssize(key) + entry_overhead_bytes}};
  const std::lock_guard lock(cache.mutex);
  const auto [found, is_new] = cache.index.try_emplace(node.front().key, node.begin());
  if (!is_new)
    return found->second->value;
  cache.bytes += node.front().bytes;
  cache.entries.splice(cache.entries.begin(), node);
  cache.evict_down_to(limit_bytes, max_pinned_per_insertion);
  return value;
}

void charge(std::string_view key, const void *value, int64_t bytes) {
  const int64_t limit_bytes = settings()->memory_limit_bytes;
  const std::lock_guard lock(cache.mutex);
  const auto found = cache.index.find(key);
  if (found == cache.index.end() || found->second->value.get() != value)
    return;
  found->second->bytes += bytes;
  cache.bytes += bytes;
  cache.evict_down_to(limit_bytes, max_pinned_per_insertion);
}

void erase(std::string_view key) {
  const std::lock_guard lock(cache.mutex);
  if (const auto found = cache.index.find(key); found != cache.index.end())
    cache.remove(found->second);
}

void clear() {
  const std::lock_guard lock(cache.mutex);
  cache.index.clear();
  cache.entries.clear();
  cache.bytes = 0;
}

void trim() {
  const int64_t limit_bytes = settings()->memory_limit_bytes;
  const std::lock_guard lock(cache.mutex);
  cache.evict_down_to(limit_bytes, SIZE_MAX);
}

int64_t bytes_held() {
  const std::lock_guard lock(cache.mutex);
  return cache.bytes;
}

} // namespace reaxis::runtime::memory_cache

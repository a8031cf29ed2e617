// What the process keeps in memory for reuse: kernels and one-shot plans, under one limit in bytes.
//
// The least recently used entry goes first. One that is also owned elsewhere is pinned: dropping it
// would free nothing, and its key would be made a second time.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace reaxis::runtime::memory_cache {

namespace untyped {
std::shared_ptr<void> find(std::string_view key);
std::shared_ptr<void> insert(std::string_view key, std::shared_ptr<void> value, int64_t bytes);
} // namespace untyped

/// The keys of different types must differ in their first byte.
template <typename Value>
std::shared_ptr<Value> find(std::string_view key) {
  return std::static_pointer_cast<Value>(untyped::find(key));
}

/// Returns what the cache holds for `key`: `value`, unless another thread came first. Values are
/// destroyed under the cache's lock, so their destructors take none.
template <typename Value>
std::shared_ptr<Value> insert(std::string_view key, std::shared_ptr<Value> value, int64_t bytes) {
  return std::static_pointer_cast<Value>(untyped::insert(key, std::move(value), bytes));
}

/// Counts `bytes` more for the entry, if it still holds `value`.
void charge(std::string_view key, const void *value, int64_t bytes);
void erase(std::string_view key);
void clear();
/// Evicts until the entries fit the limit, or only pinned ones are left.
void trim();
int64_t bytes_held();

} // namespace reaxis::runtime::memory_cache

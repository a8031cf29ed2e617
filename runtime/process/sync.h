// Locks that stay usable in the child of a fork.
//
// The runtime's global state is allocated when the library loads and is never destroyed, so neither
// a fork nor an exit can catch it half built.

#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace reaxis::runtime {

/// Sleeps while `word` holds `value`. It may return early.
void sleep_while(const std::atomic<uint32_t> &word, uint32_t value);
void wake_sleepers(const std::atomic<uint32_t> &word, int count = INT32_MAX);

/// Guards global state that a fork must find consistent. Whoever holds one does so briefly and
/// takes no other lock.
class StateMutex : public std::mutex {
public:
  StateMutex();

private:
  static void lock_all();
  static void unlock_all();

  StateMutex *next_;
};

/// A global lock that serves in order of arrival, and may be held for long: a fork does not wait
/// for it.
class TurnLock {
public:
  void lock();
  void unlock();
  /// For the child of a fork, where neither the holder nor those waiting exist.
  void reset() { next_ticket_ = serving_ = 0; }

private:
  std::atomic<uint32_t> next_ticket_ = 0;
  std::atomic<uint32_t> serving_ = 0;
};

/// Has `reset` called in the child of every fork. It runs alone, and must take no StateMutex.
void on_fork_in_child(void (*reset)());

} // namespace reaxis::runtime

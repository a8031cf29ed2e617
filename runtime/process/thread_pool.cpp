// The caller offers a number of seats at its loop and starts on it at once. It waits only for the
// helpers that took a seat in time, so a helper that is slow to wake costs it nothing.

#include "runtime/process/thread_pool.h"

#include "runtime/process/sync.h"
#include "runtime/process/threads.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace reaxis::runtime {
namespace {

/// Long enough to bridge back-to-back calls, which then cost no system call.
constexpr auto spin_time = std::chrono::microseconds(100);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

/// A counter whose changes can be waited for, spinning at first.
class alignas(64) Signal {
public:
  uint32_t value() const { return value_; }

  void raise(int sleepers_to_wake) {
    ++value_;
    if (sleepers_ > 0)
      wake_sleepers(value_, sleepers_to_wake);
  }

  void wait_while(uint32_t value) {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    while (value_ == value && std::chrono::steady_clock::now() < deadline)
      relax();
    while (value_ == value) {
      ++sleepers_;
      sleep_while(value_, value);
      --sleepers_;
    }
  }

private:
  std::atomic<uint32_t> value_ = 0;
  std::atomic<int> sleepers_ = 0;
};

/// The indices are cut into one part for each thread. A thread starts on the same part at every
/// call, so that it finds in its own caches what it touched the last time, and then helps with the
/// others.
struct Loop {
  void (*body)(void *, size_t);
  void *argument;
  size_t count;
  size_t part_count;
  std::atomic<size_t> *taken; ///< How many indices of each part.

  void work(size_t thread) const {
    for (size_t turn = 0; turn < part_count; ++turn) {
      const size_t part = (thread + turn) % part_count;
      const size_t first = part * count / part_count;
      const size_t length = (part + 1) * count / part_count - first;
      while (taken[part] < length)
        if (const size_t index = taken[part]++; index < length)
          body(argument, first + index);
    }
  }
};

struct Pool {
  std::atomic<bool> busy = false;
  int helper_count = 0; ///< Belongs to whoever set `busy`, as does `loop`.
  const Loop *loop = nullptr;
  std::atomic<size_t> helpers_started = 0;
  std::array<std::atomic<size_t>, max_threads> taken{};
  std::atomic<int> seats = 0;
  Signal offered;
  Signal finished;

  bool take_seat() {
    for (int free = seats; free > 0;)
      if (seats.compare_exchange_weak(free, free - 1))
        return true;
    return false;
  }
};
constinit Pool pool;

const bool reset_after_fork = (on_fork_in_child([] { new (&pool) Pool; }), true);

void help() {
  const size_t thread = ++pool.helpers_started;
  while (true) {
    const uint32_t seen = pool.offered.value();
    if (pool.take_seat()) {
      pool.loop->work(thread);
      pool.finished.raise(1);
    }
    pool.offered.wait_while(seen);
  }
}

} // namespace

void run_on_pool(int threads, void (*body)(void *, size_t), void *argument, size_t count) {
  if (pool.busy.exchange(true)) {
    for (size_t index = 0; index < count; ++index)
      body(argument, index);
    return;
  }
  while (pool.helper_count < threads - 1 && start_thread("reaxis-pool", help))
    ++pool.helper_count;

  const int seats = std::min(threads - 1, pool.helper_count);
  const Loop loop{body, argument, count, size_t(seats) + 1, pool.taken.data()};
  std::fill_n(pool.taken.begin(), loop.part_count, 0);
  const uint32_t finished_before = pool.finished.value();
  pool.loop = &loop;
  pool.seats = seats;
  pool.offered.raise(seats);
  loop.work(0);

  const uint32_t all_finished = finished_before + uint32_t(seats - pool.seats.exchange(0));
  for (uint32_t now = pool.finished.value(); now != all_finished; now = pool.finished.value())
    pool.finished.wait_while(now);
  pool.busy = false;
}

} // namespace reaxis::runtime

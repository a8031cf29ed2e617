#include "runtime/cache/compile_queue.h"

#include "runtime/process/sync.h"
#include "runtime/process/threads.h"

#include <list>

namespace reaxis::runtime::compile_queue {
namespace {

/// A second or two of work.
constexpr uint32_t capacity = 64;

struct Wish {
  std::shared_ptr<KernelSlot> slot;
  core::Scope scope;
};

struct Queue {
  Queue();

  void pop() {
    wishes.front().slot->queued = false;
    wishes.pop_front();
    length = uint32_t(wishes.size());
  }

  StateMutex mutex;
  /// The first is being compiled. A thread serves the queue exactly while it is not empty.
  std::list<Wish> wishes;
  std::atomic<uint32_t> length = 0;
};
Queue &queue = *new Queue;

/// The child of a fork lacks the thread. Its plans offer their slots again as they run.
Queue::Queue() {
  on_fork_in_child([] {
    while (!queue.wishes.empty())
      queue.pop();
  });
}

void serve() {
  std::unique_lock lock(queue.mutex);
  while (!queue.wishes.empty()) {
    const auto &[slot, scope] = queue.wishes.front();
    lock.unlock();
    bool wants_more = false;
    try {
      slot->settle(slot->code() ? scope : core::Scope::draft);
      wants_more = slot->code() && !slot->is_settled(scope);
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): it will be offered again.
    }
    lock.lock();
    if (wants_more)
      queue.wishes.splice(queue.wishes.end(), queue.wishes, queue.wishes.begin());
    else
      queue.pop();
  }
  wake_sleepers(queue.length);
}

} // namespace

void offer(const std::shared_ptr<KernelSlot> &slot, core::Scope scope) {
  const std::lock_guard lock(queue.mutex);
  if (slot->queued || slot->is_settled(scope) || !has_room())
    return;
  queue.wishes.push_back({slot, scope});
  slot->queued = true;
  if (++queue.length == 1 && !start_thread("reaxis-compile", serve)) {
    queue.pop();
    wake_sleepers(queue.length);
  }
}

bool has_room() { return queue.length.load(std::memory_order_relaxed) < capacity; }

void wait_until_empty() {
  for (uint32_t length = queue.length; length != 0; length = queue.length)
    sleep_while(queue.length, length);
}

} // namespace reaxis::runtime::compile_queue

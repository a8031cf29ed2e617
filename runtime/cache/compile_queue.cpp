#include "runtime/cache/compile_queue.h"

#include "runtime/process/sync.h"
#include "runtime/process/threads.h"

#include <deque>

namespace reaxis::runtime::compile_queue {
namespace {

/// A second or two of work.
constexpr uint32_t capacity = 64;

struct Queue {
  Queue();

  void pop() {
    slots.front()->queued = false;
    slots.pop_front();
    length = uint32_t(slots.size());
  }

  StateMutex mutex;
  /// The first is being compiled. A thread serves the queue exactly while it is not empty.
  std::deque<std::shared_ptr<KernelSlot>> slots;
  std::atomic<uint32_t> length = 0;
};
Queue &queue = *new Queue;

/// The child of a fork lacks the thread. Its plans offer their slots again as they run.
Queue::Queue() {
  on_fork_in_child([] {
    while (!queue.slots.empty())
      queue.pop();
  });
}

void serve() {
  std::unique_lock lock(queue.mutex);
  while (!queue.slots.empty()) {
    KernelSlot &slot = *queue.slots.front();
    lock.unlock();
    try {
      slot.settle();
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): it will be offered again.
    }
    lock.lock();
    queue.pop();
  }
  wake_sleepers(queue.length);
}

} // namespace

void offer(const std::shared_ptr<KernelSlot> &slot) {
  const std::lock_guard lock(queue.mutex);
  if (slot->queued || slot->is_settled() || !has_room())
    return;
  queue.slots.push_back(slot);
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

#include "runtime/process/sync.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

constinit StateMutex *first_state_mutex = nullptr;

} // namespace

void sleep_while(const std::atomic<uint32_t> &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void wake_sleepers(const std::atomic<uint32_t> &word, int count) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, count, nullptr, nullptr, 0);
}

StateMutex::StateMutex() : next_(first_state_mutex) {
  first_state_mutex = this;
  if (!next_)
    pthread_atfork(lock_all, unlock_all, unlock_all);
}

void StateMutex::lock_all() {
  for (StateMutex *mutex = first_state_mutex; mutex; mutex = mutex->next_)
    mutex->lock();
}

void StateMutex::unlock_all() {
  for (StateMutex *mutex = first_state_mutex; mutex; mutex = mutex->next_)
    mutex->unlock();
}

void TurnLock::lock() {
  const uint32_t ticket = next_ticket_++;
  for (uint32_t serving = serving_; serving != ticket; serving = serving_)
    sleep_while(serving_, serving);
}

void TurnLock::unlock() {
  if (++serving_ != next_ticket_)
    wake_sleepers(serving_);
}

void on_fork_in_child(void (*reset)()) { pthread_atfork(nullptr, nullptr, reset); }

} // namespace reaxis::runtime

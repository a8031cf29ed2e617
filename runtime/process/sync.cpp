#include "runtime/process/sync.h"

#include <csignal>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

constinit StateMutex *first_state_mutex = nullptr;

struct ThreadStart {
  const char *name;
  void (*body)();
};

void *run_thread(void *argument) {
  const auto [name, body] = *static_cast<ThreadStart *>(argument);
  delete static_cast<ThreadStart *>(argument);
  pthread_setname_np(pthread_self(), name);
  // The thread that started this one may be pinned to a single CPU.
  if (cpu_set_t cpus; sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0)
    sched_setaffinity(0, sizeof cpus, &cpus);
  body();
  return nullptr;
}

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

bool start_thread(const char *name, void (*body)()) {
  auto *start = new (std::nothrow) ThreadStart{name, body};
  if (!start)
    return false;
  sigset_t asynchronous, previous;
  sigfillset(&asynchronous);
  // A fault still has to reach the host's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    sigdelset(&asynchronous, fault);
  pthread_sigmask(SIG_SETMASK, &asynchronous, &previous);
  pthread_t thread;
  const bool started = pthread_create(&thread, nullptr, run_thread, start) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (started)
    pthread_detach(thread);
  else
    delete start;
  return started;
}

} // namespace reaxis::runtime

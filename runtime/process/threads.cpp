#include "runtime/process/threads.h"

#include "runtime/os/cpus.h"

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <pthread.h>

namespace reaxis::runtime {
namespace {

/// For thread-local storage, the runtime's own frames and any planned kernel, whatever `ulimit`
/// says.
constexpr size_t least_stack_bytes = 1 << 20;
/// What a signal's frame and its handler may need below a kernel.
constexpr size_t signal_bytes = 16 << 10;

std::optional<pthread_t> create_thread(void *(*body)(void *), void *argument, size_t extra_bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  size_t default_bytes = 0;
  pthread_attr_getstacksize(&attributes, &default_bytes);
  pthread_attr_setstacksize(&attributes, std::max(default_bytes, least_stack_bytes + extra_bytes));

  sigset_t asynchronous, previous;
  sigfillset(&asynchronous);
  // A fault still has to reach the host's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    sigdelset(&asynchronous, fault);
  pthread_sigmask(SIG_SETMASK, &asynchronous, &previous);
  pthread_t thread;
  const bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  return started ? std::optional(thread) : std::nullopt;
}

struct ThreadStart {
  const char *name;
  void (*body)();
};

void *run_thread(void *argument) {
  const auto [name, body] = *static_cast<ThreadStart *>(argument);
  delete static_cast<ThreadStart *>(argument);
  pthread_setname_np(pthread_self(), name);
  // The thread that started this one may be pinned to a single CPU.
  const os::CpuMask cpus = os::process_cpus();
  sched_setaffinity(0, sizeof cpus, cpus.data());
  body();
  return nullptr;
}

struct Stack {
  void *lowest = nullptr;
  size_t bytes = 0;
};

Stack own_stack() {
  const Uncancellable uncancellable;
  Stack stack;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &stack.lowest, &stack.bytes);
    pthread_attr_destroy(&attributes);
  }
  return stack;
}

} // namespace

bool start_thread(const char *name, void (*body)()) {
  auto *start = new (std::nothrow) ThreadStart{name, body};
  const auto thread = start ? create_thread(run_thread, start, 0) : std::nullopt;
  if (thread)
    pthread_detach(*thread);
  else
    delete start;
  return thread.has_value();
}

bool has_stack_for(size_t bytes) {
  thread_local const Stack stack = own_stack();
  const size_t left = uintptr_t(__builtin_frame_address(0)) - uintptr_t(stack.lowest);
  return left <= stack.bytes && left >= bytes + signal_bytes;
}

void run_on_larger_stack(size_t bytes, void *(*body)(void *), void *argument) {
  const Uncancellable uncancellable;
  if (const auto thread = create_thread(body, argument, bytes))
    pthread_join(*thread, nullptr);
  else
    body(argument);
}

Uncancellable::Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
Uncancellable::~Uncancellable() { pthread_setcancelstate(before_, nullptr); }

} // namespace reaxis::runtime

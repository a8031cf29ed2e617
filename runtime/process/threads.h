// The threads that the runtime starts. None receives the host's signals.

#pragma once

#include <cstddef>

namespace reaxis::runtime {

/// Starts a detached thread that may use every CPU that the process may. Returns false if the
/// system has no thread to give.
bool start_thread(const char *name, void (*body)());

/// Whether this thread is known to have `bytes` of stack left, which a fibre never is. A thread's
/// first call asks the C library, which allocates.
bool has_stack_for(size_t bytes);

/// Runs `body(argument)` on a thread with `bytes` of stack to spare, or if there is none to be had,
/// on this one. It returns when `body` has.
void run_on_larger_stack(size_t bytes, void *(*body)(void *), void *argument);

/// Puts off the cancellation of this thread, whose unwinding no C function could pass on.
class Uncancellable {
public:
  Uncancellable();
  ~Uncancellable();
  Uncancellable(const Uncancellable &) = delete;
  Uncancellable &operator=(const Uncancellable &) = delete;

private:
  int before_ = 0;
};

} // namespace reaxis::runtime

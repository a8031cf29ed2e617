// Giving up the GIL, in a way that an exit of the interpreter and Ctrl-C both survive.
//
// Before Python 3.14, a thread that asks for the GIL while the interpreter exits is ended by
// `pthread_exit`. That unwinds its stack: destructors would run without the GIL, and the first
// `noexcept` or `catch (...)` would abort the process. Such a thread is put to sleep instead, as
// later Pythons do themselves. So nothing in this module may use nanobind's own GIL guards.

#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <stop_token>

namespace reaxis::python {

/// Runs calls of Python's C API that take the GIL, or that run Python code, which may hand it over
/// at any point. `calls` must neither throw nor hold an object with a destructor.
void enter_python(const std::function<void()> &calls);

/// Calls a function of a Python module, through `enter_python`.
nanobind::object call_python(const char *module, const char *function,
                             const nanobind::tuple &arguments);

class GilRelease {
public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  ~GilRelease();
  GilRelease(const GilRelease &) = delete;
  GilRelease &operator=(const GilRelease &) = delete;

private:
  PyThreadState *state_;
};

template <typename Work>
auto without_gil(Work work) {
  const GilRelease released;
  return work();
}

/// Runs `work`, which may wait for the compiler, and meanwhile lets Python handle signals. If a
/// handler raises, so does this, at once. `work` is then asked to stop and is left to end on its
/// own thread, so it must own all that it uses, and none of that may be a Python object.
void run_interruptibly(std::function<void(std::stop_token)> work);

} // namespace reaxis::python

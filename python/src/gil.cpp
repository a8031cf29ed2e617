#include "python/src/gil.h"

#include <chrono>
#include <future>
#include <pthread.h>
#include <thread>
#include <unistd.h>

namespace reaxis::python {
namespace {

namespace nb = nanobind;

constexpr std::chrono::milliseconds signal_check_interval(50);

[[noreturn]] void sleep_forever(void *) {
  while (true)
    pause();
}

bool signal_handler_raised() {
  int status = 0;
  enter_python([&] { status = PyErr_CheckSignals(); });
  return status != 0;
}

} // namespace

// Inlined into a `noexcept` function, it might lose its clean-up.
[[gnu::noinline]] void enter_python(const std::function<void()> &calls) {
  pthread_cleanup_push(sleep_forever, nullptr);
  calls();
  pthread_cleanup_pop(0);
}

nb::object call_python(const char *module, const char *function, const nb::tuple &arguments) {
  const nb::object callable = nb::module_::import_(module).attr(function);
  PyObject *result = nullptr;
  enter_python([&] { result = PyObject_CallObject(callable.ptr(), arguments.ptr()); });
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

GilRelease::~GilRelease() {
  enter_python([this] { PyEval_RestoreThread(state_); });
}

void run_interruptibly(std::function<void(std::stop_token)> work) {
  const auto task = std::make_shared<std::packaged_task<void(std::stop_token)>>(std::move(work));
  std::future<void> outcome = task->get_future();
  std::jthread thread;
  try {
    thread = std::jthread([task](const std::stop_token &stop) { (*task)(stop); });
  } catch (const std::system_error &) {
    // With no thread to be had, signals have to wait.
    without_gil([&] { (*task)({}); });
  }
  while (without_gil([&] { return outcome.wait_for(signal_check_interval); }) !=
         std::future_status::ready) {
    if (signal_handler_raised()) {
      thread.request_stop();
      thread.detach();
      throw nb::python_error();
    }
  }
  outcome.get();
}

} // namespace reaxis::python

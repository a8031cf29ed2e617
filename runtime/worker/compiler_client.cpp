#include "runtime/worker/compiler_client.h"

#include "runtime/process/report.h"
#include "runtime/process/sync.h"
#include "runtime/worker/worker_process.h"

#include <chrono>

namespace reaxis::runtime {
namespace {

struct SharedWorker {
  SharedWorker();

  TurnLock turn;
  /// Not owning, since a fork can catch it being replaced: the child just lets go of it.
  WorkerProcess *process = nullptr;

  void discard() { delete std::exchange(process, nullptr); }
};
SharedWorker &shared = *new SharedWorker;

SharedWorker::SharedWorker() {
  on_fork_in_child([] {
    shared.turn.reset();
    shared.process = nullptr;
  });
}

core::Kernel counted(int new_kernels, const std::function<core::Kernel()> &compile) {
  const auto start = std::chrono::steady_clock::now();
  try {
    core::Kernel kernel = compile();
    counters.compiles += new_kernels;
    counters.compile_nanoseconds +=
        std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    return kernel;
  } catch (...) {
    ++counters.compile_failures;
    throw;
  }
}

core::Kernel compile_in_shared_worker(const Order &order, const Settings &settings) {
  if (shared.process && shared.process->is_running() &&
      shared.process->program() == settings.worker) {
    try {
      return shared.process->fulfil(order, settings.worker_timeout_seconds);
    } catch (const core::Error &) {
      // A worker that was idle for a while has left, through no fault of this order.
      if (shared.process->is_running() || shared.process->timed_out())
        throw;
    }
  }
  shared.discard();
  shared.process = new WorkerProcess(settings);
  return shared.process->fulfil(order, settings.worker_timeout_seconds);
}

} // namespace

CompilerTurn::CompilerTurn() { shared.turn.lock(); }
CompilerTurn::~CompilerTurn() { shared.turn.unlock(); }

core::Kernel CompilerTurn::compile(const core::KernelSpec &spec, core::Scope scope) {
  return counted(
      1, [&] { return compile_in_shared_worker({.spec = spec, .scope = scope}, *settings()); });
}

core::Kernel CompilerTurn::complete(const core::KernelSpec &spec, core::Scope scope) {
  return counted(
      0, [&] { return compile_in_shared_worker({.spec = spec, .scope = scope}, *settings()); });
}

core::Kernel tune(const core::KernelSpec &spec, double seconds, const core::TrialCall &call,
                  const std::function<void(const Progress &)> &on_progress) {
  const auto now = settings();
  return counted(1, [&] {
    return WorkerProcess(*now).fulfil({.spec = spec, .tuning_seconds = seconds, .trial = call},
                                      now->worker_timeout_seconds, on_progress);
  });
}

} // namespace reaxis::runtime

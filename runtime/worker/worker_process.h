#pragma once

#include "runtime/format/protocol.h"
#include "runtime/process/settings.h"
#include "runtime/worker/process_group.h"

#include <functional>

namespace reaxis::runtime {

/// A running reaxis-worker, which ends with this object or with the process that started it.
/// One thread uses it at a time.
class WorkerProcess {
public:
  /// Throws unless the program starts and is of this build.
  explicit WorkerProcess(const Settings &settings);
  ~WorkerProcess() { stop(); }
  WorkerProcess(const WorkerProcess &) = delete;
  WorkerProcess &operator=(const WorkerProcess &) = delete;

  /// Throws the compiler's own error, or Fault::unavailable if the worker is lost on the way.
  core::Kernel fulfil(const Order &order, double timeout_seconds,
                      const std::function<void(const Progress &)> &on_progress = {});

  const std::filesystem::path &program() const { return program_; }
  /// False once it is known to be lost, if the host has closed its socket, and in the child of a
  /// fork.
  bool is_running() const { return bool(socket_); }
  bool timed_out() const { return timed_out_; }

private:
  friend struct Workers;

  void spawn();
  Message receive(double timeout_seconds);
  /// Stops the worker, and throws an error that tells how it ended.
  [[noreturn]] void abandon(const std::string &what_happened);
  /// Both return the wait status of a program that failed before it left the host.
  std::optional<int> end_processes();
  std::optional<int> stop();

  std::filesystem::path program_;
  ProcessGroup group_;
  os::KeptDescriptor socket_;
  os::KeptDescriptor output_; ///< What it prints, which is kept from the host's terminal.
  bool timed_out_ = false;
};

} // namespace reaxis::runtime

#pragma once

#include "runtime/format/protocol.h"
#include "runtime/process/settings.h"

#include <functional>
#include <sys/types.h>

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
  /// False once it is known to be lost, and in the child of a fork.
  bool is_running() const { return bool(socket_); }
  bool timed_out() const { return timed_out_; }

private:
  friend struct Workers;

  void spawn();
  Message receive(double timeout_seconds);
  /// Stops the worker, and throws an error that tells how it ended.
  [[noreturn]] void abandon(const std::string &what_happened);
  /// Returns its wait status, unless the host has collected that.
  std::optional<int> stop();

  std::filesystem::path program_;
  pid_t pid_ = 0;
  os::Descriptor socket_;
  os::Descriptor output_; ///< What it prints, which is kept from the host's terminal.
  bool timed_out_ = false;
};

} // namespace reaxis::runtime

#pragma once

#include <optional>
#include <string>
#include <sys/types.h>

namespace reaxis::runtime {

/// A program and the processes that it starts. Its first process, the leader, is a child of the
/// host. The others are orphans once that ends, unless the host is the one that adopts orphans.
class ProcessGroup {
public:
  /// Starts `program` with `input` and `output` as its standard streams, and default signal
  /// handling. Being in a group of its own, it outlasts an interrupt that the host survives.
  /// Returns an error number, or 0.
  int start(const std::string &program, int input, int output);

  /// Collects the leader if it has ended, so that the host's own `wait` does not meet it.
  void reap_leader();
  /// Only for a group that is known to have a process. Returns false if none was started.
  bool kill() const;
  /// Ends and collects each process that is a child of the host. Returns the leader's wait status,
  /// unless that has been collected before.
  std::optional<int> reap();

private:
  pid_t id_ = 0;
  bool has_leader_ = false;
};

} // namespace reaxis::runtime

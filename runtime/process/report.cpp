#include "runtime/process/report.h"

#include "runtime/os/file.h"
#include "runtime/process/sync.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

struct Log {
  Log();

  TurnLock turn;
  LogFunction function = nullptr;
  void *context = nullptr;
  std::atomic<bool> silenced = false;
};
Log &host_log = *new Log;

Log::Log() {
  on_fork_in_child([] { host_log.turn.reset(); });
}

} // namespace

void set_log(LogFunction function, void *context) {
  const std::lock_guard lock(host_log.turn);
  host_log.function = function;
  host_log.context = context;
}

void silence_log() { host_log.silenced = true; }

void log(reaxis_log_level level, const std::string &message) {
  const std::lock_guard lock(host_log.turn);
  if (host_log.function && !host_log.silenced)
    host_log.function(host_log.context, level, message.c_str());
}

void add_to_perf_map(const void *address, size_t bytes, const std::string &name) {
  // perf fixes this path, in a folder where anyone may have planted a file.
  const std::string path = core::concat("/tmp/perf-", getpid(), ".map");
  const os::Descriptor file(open(
      path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  const std::string line =
      core::concat(std::hex, reinterpret_cast<uintptr_t>(address), ' ', bytes, ' ', name, '\n');
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid() || write(file.get(), line.data(), line.size()) < 0)
    log_warning("cannot write ", path);
}

} // namespace reaxis::runtime

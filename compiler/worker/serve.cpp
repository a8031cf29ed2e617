#include "compiler/worker/serve.h"

#include "runtime/format/hash.h"

#include <csignal>
#include <cstdio>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace reaxis::compiler {
namespace {

/// An idle compiler holds tens of megabytes, and a new one starts in milliseconds.
constexpr double idle_seconds = 30;

bool is_socket(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

/// Carries on in an orphan, which a host that waits for all its children does not wait for. By the
/// time it returns, the host can reap the process that it started.
void leave_the_host() {
  const pid_t started = getpid();
  const pid_t orphan = fork();
  if (orphan > 0)
    _exit(0);
  while (orphan == 0 && getppid() == started)
    usleep(100);
}

/// An orphan's wait status goes elsewhere, so the host learns of a crash from what is printed.
void name_fatal_signals() {
  struct sigaction action{};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int signal) {
    psignal(signal, nullptr);
    raise(signal);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTERM, SIGXCPU})
    sigaction(signal, &action, nullptr);
}

void exit_when_closed(int socket) {
  pollfd closed{socket, POLLRDHUP, 0};
  while (poll(&closed, 1, -1) <= 0) {
  }
  _exit(0);
}

} // namespace

void serve(
    const std::function<core::Kernel(const runtime::Order &, const ReportProgress &)> &fulfil) {
  if (!is_socket(STDIN_FILENO)) {
    std::fputs("This program compiles kernels for libreaxis, which starts it when needed.\n",
               stderr);
    _exit(2);
  }
  // Holding what the host forgot to mark close-on-exec would keep its pipes and ports open.
  syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  leave_the_host();
  name_fatal_signals();
  const os::KeptDescriptor socket(STDIN_FILENO);
  std::thread(exit_when_closed, socket.get()).detach();

  const auto send = [&](const runtime::Message &message) {
    if (!send_message(socket, message))
      _exit(0);
  };
  send(runtime::Hello{runtime::compiler_build_id()});
  while (true) {
    try {
      const auto received = runtime::receive_message(socket, idle_seconds);
      if (std::holds_alternative<runtime::Silence>(received))
        _exit(0);
      send(fulfil(std::get<runtime::Order>(std::get<runtime::Message>(received)), send));
    } catch (const core::Error &error) {
      send(error);
    } catch (const std::exception &error) {
      send(core::Error(core::Fault::internal, error.what()));
    }
  }
}

} // namespace reaxis::compiler

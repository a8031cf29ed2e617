#include "compiler/worker/serve.h"

#include "runtime/format/hash.h"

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
  const os::Descriptor socket(STDIN_FILENO);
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

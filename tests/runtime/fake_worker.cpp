// A worker that greets as the real one does, and then fails in the way that its argument names.

#include "compiler/worker/serve.h"

#include <csignal>
#include <cstdio>
#include <fstream>
#include <unistd.h>

int main(int, char **arguments) {
  using namespace reaxis;
  const std::string fault = arguments[1];
  if (fault == "other-build") {
    send_message(os::KeptDescriptor(dup(STDIN_FILENO)), runtime::Hello{"another"});
    pause();
  }
  compiler::serve([&](const runtime::Order &, const compiler::ReportProgress &) -> core::Kernel {
    if (fault == "refuse")
      core::fail(core::Fault::input, "declined,\nover two lines");
    if (fault == "lacks-back-end")
      core::fail(core::Fault::unavailable, "that back end is not installed");
    if (fault == "no-entry")
      return {.image = {std::byte{0}}, .entry_offset = 1};
    if (fault == "crash") {
      std::fputs("LLVM ERROR: cannot select\n", stderr);
      raise(SIGTERM);
    }
    if (arguments[2])
      std::ofstream(arguments[2]) << getpid();
    while (true)
      pause();
  });
}

#include "runtime/core/support/error.h"
#include "tools/reaxis/subcommands.h"

#include <reaxis/reaxis.hpp>

#include <fcntl.h>
#include <iostream>
#include <unistd.h>

namespace reaxis::cli {
namespace {

constexpr const char *summary = R"(Reaxis, a JIT compiler for tensor layout changes.

A request is a type and then steps, such as 'f32[8,384,12,64] permute(0,2,3,1)'.
Steps: permute transpose flip reshape rearrange slice pad roll repeat cast scale and more.
Exit status: 0 for success, 1 for a failure, 2 for bad usage or input.
)";

void print_warning(void *, reaxis_log_level level, const char *message) {
  if (level == REAXIS_LOG_WARNING)
    warn(message);
}

/// If the shell closed a standard stream, the next file to be opened would take its number, and
/// with it the command's results. What takes the number here fails as a closed stream does.
void fill_closed_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(number, F_GETFD) < 0)
      open("/", O_PATH);
}

int dispatch(int argc, char **argv) {
  fill_closed_streams();
  reaxis_log_set(print_warning, nullptr);
  Command program("reaxis", summary, reaxis_version());
  add_run(program);
  add_explain(program);
  add_bench(program);
  add_tune(program);
  add_replay(program);
  add_aot(program);
  add_cache(program);
  const int status = program.parse_and_run(argc, argv);
  if (!std::cout.flush())
    core::fail(core::Fault::unavailable, "cannot write to standard output");
  return status;
}

int report(const char *message, bool is_bad_input) {
  std::cerr << "reaxis: " << message << '\n';
  return is_bad_input ? exit_bad_input : exit_failure;
}

} // namespace
} // namespace reaxis::cli

int main(int argc, char **argv) {
  using namespace reaxis;
  try {
    return cli::dispatch(argc, argv);
  } catch (const core::Error &error) {
    return cli::report(error.what(), error.fault() < core::Fault::unavailable);
  } catch (const Error &error) {
    return cli::report(error.what(), error.status() < REAXIS_ERROR_UNAVAILABLE);
  } catch (const std::bad_alloc &) {
    return cli::report("out of memory", false);
  } catch (const std::exception &error) {
    return cli::report(error.what(), false);
  }
}

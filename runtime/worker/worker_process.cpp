#include "runtime/worker/worker_process.h"

#include "runtime/format/hash.h"
#include "runtime/process/report.h"
#include "runtime/process/sync.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

using core::Fault;

/// Keeps clear of the three numbers that the worker's own descriptors are copied to, which are free
/// in a host that has closed them.
os::Descriptor above_standard_streams(os::Descriptor descriptor) {
  if (!descriptor || descriptor.get() > STDERR_FILENO)
    return descriptor;
  return os::Descriptor(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

/// The worker starts with default signal handling, and in a process group of its own so that an
/// interrupt which the host survives does not end it.
int spawn_process(pid_t &pid, const std::string &program, int socket, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    if (output >= 0)
      posix_spawn_file_actions_adddup2(&actions, output, stream);
    else
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const std::array<char *, 2> arguments{const_cast<char *>(program.c_str()), nullptr};
  const int error =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::optional<int> kill_and_reap(pid_t pid) {
  // If the host has reaped it, the number may be another process's by now.
  int status = 0;
  pid_t reaped = waitpid(pid, &status, WNOHANG);
  if (reaped == 0) {
    kill(pid, SIGKILL);
    do
      reaped = waitpid(pid, &status, 0);
    while (reaped < 0 && errno == EINTR);
  }
  return reaped == pid ? std::optional(status) : std::nullopt;
}

std::string first_output(const os::Descriptor &output) {
  std::string text(1000, '\0');
  text.resize(std::max<ssize_t>(pread(output.get(), text.data(), text.size(), 0), 0));
  text.resize(text.find_last_not_of('\n') + 1);
  return text;
}

} // namespace

/// The live workers. The mutex also guards each one's `pid_`.
struct Workers {
  Workers() { on_fork_in_child(disown); }

  /// A worker ends when its socket closes, so the child of a fork must not hold that open.
  static void disown();
  static void stop_at_exit();

  StateMutex mutex;
  std::vector<WorkerProcess *> live;
  bool stops_at_exit = false;
  bool exiting = false;
};

namespace {
Workers &workers = *new Workers;
}

void Workers::disown() {
  for (WorkerProcess *worker : workers.live) {
    worker->pid_ = 0;
    worker->socket_ = os::Descriptor();
    worker->output_ = os::Descriptor();
  }
  workers.live.clear();
}

void Workers::stop_at_exit() {
  silence_log();
  const std::lock_guard lock(workers.mutex);
  workers.exiting = true;
  for (WorkerProcess *worker : workers.live)
    if (const pid_t pid = std::exchange(worker->pid_, 0))
      kill_and_reap(pid);
}

WorkerProcess::WorkerProcess(const Settings &settings) : program_(settings.worker) {
  try {
    spawn();
    const Message greeting = receive(settings.worker_timeout_seconds);
    const auto *hello = std::get_if<Hello>(&greeting);
    if (!hello || hello->build_id != compiler_build_id())
      abandon("is from another build of Reaxis than this library");
  } catch (...) {
    stop();
    throw;
  }
}

/// All under the lock, so that neither a fork nor an exit can miss this worker.
void WorkerProcess::spawn() {
  const std::lock_guard lock(workers.mutex);
  if (workers.exiting)
    core::fail(Fault::unavailable, "the process is exiting");
  if (!std::exchange(workers.stops_at_exit, true))
    std::atexit(Workers::stop_at_exit);
  workers.live.push_back(this);

  const std::string failure = "cannot start the worker " + program_.string();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    os::fail_with_errno(failure);
  socket_ = above_standard_streams(os::Descriptor(ends[0]));
  const os::Descriptor far_end = above_standard_streams(os::Descriptor(ends[1]));
  if (!socket_ || !far_end)
    os::fail_with_errno(failure, EMFILE);
  output_ = above_standard_streams(os::Descriptor(memfd_create("reaxis-worker", MFD_CLOEXEC)));
  pid_t pid = 0;
  if (const int error = spawn_process(pid, program_, far_end.get(), output_.get()))
    os::fail_with_errno(failure, error);
  pid_ = pid;
  ++counters.workers_started;
}

core::Kernel WorkerProcess::fulfil(const Order &order, double timeout_seconds,
                                   const std::function<void(const Progress &)> &on_progress) {
  if (!send_message(socket_, order))
    abandon("has ended");
  while (true) {
    Message reply = receive(timeout_seconds + order.tuning_seconds);
    if (auto *kernel = std::get_if<core::Kernel>(&reply))
      return std::move(*kernel);
    if (const auto *error = std::get_if<core::Error>(&reply))
      throw *error;
    if (!std::holds_alternative<Progress>(reply))
      abandon("broke the protocol");
    if (on_progress)
      on_progress(std::get<Progress>(reply));
  }
}

Message WorkerProcess::receive(double timeout_seconds) {
  std::variant<Message, Silence> received;
  try {
    received = receive_message(socket_, timeout_seconds);
  } catch (const std::exception &error) {
    abandon(core::concat("broke the protocol (", error.what(), ")"));
  }
  if (auto *message = std::get_if<Message>(&received))
    return std::move(*message);
  timed_out_ = std::get<Silence>(received) == Silence::timed_out;
  if (timed_out_)
    abandon(core::concat("did not answer within ", timeout_seconds, " s"));
  abandon("has ended");
}

void WorkerProcess::abandon(const std::string &what_happened) {
  const std::string output = first_output(output_);
  const std::optional<int> status = stop();
  std::string how;
  if (status && WIFSIGNALED(*status) && WTERMSIG(*status) != SIGKILL)
    how = core::concat(" on signal ", WTERMSIG(*status));
  else if (status && WIFEXITED(*status))
    how = core::concat(" with status ", WEXITSTATUS(*status));
  core::fail(Fault::unavailable, "the worker ", program_.string(), " ", what_happened, how,
             output.empty() ? "" : ": ", output);
}

std::optional<int> WorkerProcess::stop() {
  const std::lock_guard lock(workers.mutex);
  const pid_t pid = std::exchange(pid_, 0);
  // Reaped before its socket closes, on which it would exit by itself and hide how it fared.
  const std::optional<int> status = pid ? kill_and_reap(pid) : std::nullopt;
  std::erase(workers.live, this);
  socket_ = os::Descriptor();
  output_ = os::Descriptor();
  return status;
}

} // namespace reaxis::runtime

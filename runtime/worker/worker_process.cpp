#include "runtime/worker/worker_process.h"

#include "runtime/format/hash.h"
#include "runtime/process/report.h"
#include "runtime/process/sync.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

using core::Fault;

/// Keeps clear of the three numbers that the worker's own descriptors are copied to, which are free
/// in a host that has closed them.
os::KeptDescriptor above_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO)
    return os::KeptDescriptor(descriptor);
  const os::Descriptor low(descriptor);
  return os::KeptDescriptor(fcntl(low.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

/// Whether the far end of `socket` is closed, or is so within `wait_milliseconds`.
bool is_hung_up(const os::KeptDescriptor &socket, int wait_milliseconds) {
  pollfd end{socket.get(), POLLRDHUP, 0};
  return end.fd < 0 || poll(&end, 1, wait_milliseconds) > 0;
}

std::string first_output(const os::KeptDescriptor &output) {
  std::string text(1000, '\0');
  text.resize(std::max<ssize_t>(pread(output.get(), text.data(), text.size(), 0), 0));
  text.resize(text.find_last_not_of('\n') + 1);
  return text;
}

} // namespace

/// The live workers. The mutex also guards each one's `group_`.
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
    worker->group_ = {};
    worker->socket_ = os::KeptDescriptor();
    worker->output_ = os::KeptDescriptor();
  }
  workers.live.clear();
}

void Workers::stop_at_exit() {
  silence_log();
  const std::lock_guard lock(workers.mutex);
  workers.exiting = true;
  for (WorkerProcess *worker : workers.live)
    worker->end_processes();
}

WorkerProcess::WorkerProcess(const Settings &settings) : program_(settings.worker) {
  try {
    spawn();
    const Message greeting = receive(settings.worker_timeout_seconds);
    const auto *hello = std::get_if<Hello>(&greeting);
    if (!hello || hello->build_id != compiler_build_id())
      abandon("is from another build of Reaxis than this library");
    const std::lock_guard lock(workers.mutex);
    group_.reap_leader();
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
  socket_ = above_standard_streams(ends[0]);
  const os::KeptDescriptor far_end = above_standard_streams(ends[1]);
  if (!socket_ || !far_end)
    os::fail_with_errno(failure, EMFILE);
  output_ = above_standard_streams(memfd_create("reaxis-worker", MFD_CLOEXEC));
  if (const int error = group_.start(program_, far_end.get(), output_.get()))
    os::fail_with_errno(failure, error);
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
  else if (status && WIFEXITED(*status) && WEXITSTATUS(*status) != 0)
    how = core::concat(" with status ", WEXITSTATUS(*status));
  core::fail(Fault::unavailable, "the worker ", program_.string(), " ", what_happened, how,
             output.empty() ? "" : ": ", output);
}

std::optional<int> WorkerProcess::end_processes() {
  // An open socket shows that the group lives, and so that its number is still its own.
  if (!is_hung_up(socket_, 0) && group_.kill())
    is_hung_up(socket_, 1000);
  return std::exchange(group_, {}).reap();
}

std::optional<int> WorkerProcess::stop() {
  const std::lock_guard lock(workers.mutex);
  const std::optional<int> status = end_processes();
  std::erase(workers.live, this);
  socket_ = os::KeptDescriptor();
  output_ = os::KeptDescriptor();
  return status;
}

} // namespace reaxis::runtime

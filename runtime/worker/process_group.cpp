#include "runtime/worker/process_group.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

bool adopts_orphans() {
  int is_subreaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper);
}

} // namespace

int ProcessGroup::start(const std::string &program, int input, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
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
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  has_leader_ = error == 0;
  id_ = has_leader_ ? pid : 0;
  return error;
}

void ProcessGroup::reap_leader() {
  has_leader_ = has_leader_ && waitpid(id_, nullptr, WNOHANG) == 0;
}

bool ProcessGroup::kill() const { return id_ != 0 && killpg(id_, SIGKILL) == 0; }

std::optional<int> ProcessGroup::reap() {
  std::optional<int> leader_status;
  if (id_ == 0 || !(has_leader_ || adopts_orphans()))
    return leader_status;
  for (int options = WNOHANG;;) {
    int status = 0;
    const pid_t reaped = waitpid(-id_, &status, options);
    if (reaped < 0 && errno != EINTR)
      return leader_status;
    if (reaped == id_)
      leader_status = status;
    if (reaped == 0 && !kill())
      return leader_status;
    if (reaped == 0)
      options = 0;
  }
}

} // namespace reaxis::runtime

#include "tools/reaxis/files/held_signals.h"

#include "runtime/core/support/error.h"

namespace reaxis::cli {

HeldSignals::HeldSignals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigemptyset(&held_);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    // One that is ignored, as under nohup, would wait too once it was blocked.
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_DFL && !sigismember(&blocked, number))
      sigaddset(&held_, number);
  }
  pthread_sigmask(SIG_BLOCK, &held_, nullptr);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_UNBLOCK, &held_, nullptr); }

void HeldSignals::check() const {
  sigset_t waiting;
  sigpending(&waiting);
  sigandset(&waiting, &waiting, &held_);
  if (!sigisemptyset(&waiting))
    core::fail(core::Fault::unavailable, "interrupted");
}

} // namespace reaxis::cli

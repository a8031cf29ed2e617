#pragma once

#include <csignal>

namespace reaxis::cli {

/// While this lives, the signals that ask the process to end have to wait. The library's threads
/// take no signals, so it is enough that the main thread does not.
class HeldSignals {
public:
  HeldSignals();
  HeldSignals(const HeldSignals &) = delete;
  ~HeldSignals();

  /// Throws if one is waiting, so that destructors tidy up before it ends the process.
  void check() const;

private:
  sigset_t held_;
};

} // namespace reaxis::cli

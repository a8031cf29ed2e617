#pragma once

#include "runtime/core/support/error.h"

#include <atomic>
#include <chrono>
#include <optional>

namespace reaxis::runtime {

/// Why a kernel could not be had, and for how long that answer stands.
class Failure {
public:
  using Clock = std::chrono::steady_clock;

  /// Notes an attempt that failed after `spent`. Returns whether its reason is a new one.
  bool record(const core::Error &error, Clock::duration spent);
  /// Whether there is a failure and it is too early to try again. It takes no lock.
  bool holds() const;
  std::optional<core::Error> error() const;

private:
  std::atomic<Clock::time_point> lapses_at_ = Clock::time_point::min();
  std::atomic<uint64_t> settings_version_ = 0;
  std::optional<core::Error> error_;
  Clock::duration total_spent_{};
};

} // namespace reaxis::runtime

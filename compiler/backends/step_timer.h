#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace reaxis::compiler {

struct StepTime {
  std::string step;
  double seconds = 0;
};

/// Records how long each step of a compile takes.
class StepTimer {
public:
  /// Ends a step, which began when the one before it ended.
  void finish(std::string step) {
    const Clock::time_point now = Clock::now();
    times_.push_back({std::move(step), std::chrono::duration<double>(now - start_).count()});
    start_ = now;
  }

  const std::vector<StepTime> &times() const { return times_; }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  std::vector<StepTime> times_;
};

} // namespace reaxis::compiler

// Times several ways of doing one job, fairly on a noisy machine.

#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <vector>

namespace reaxis::measure {

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Does its job as many times as it is told, so that a tiny call is timed with no indirection.
using Contender = std::function<void(int64_t calls)>;

template <typename Call>
Contender repeating(const Call &call) {
  return [call](int64_t calls) {
    for (int64_t done = 0; done < calls; ++done)
      call();
  };
}

struct TimingOptions {
  double budget_seconds = 0.25; ///< For all contenders together.
  /// Samples of each contender, even past the budget. One whose calls are so slow that these would
  /// take more than the whole budget gets fewer.
  int min_samples = 5;
  /// If given, it runs untimed before every call. Otherwise each contender finds the caches as its
  /// own last call left them.
  std::function<void()> make_cold;
  /// If given, it runs some work and returns its seconds, in place of the host's clock.
  std::function<double(const std::function<void()> &work)> clock;
};

/// The seconds a call of each contender. They take turns, so that drift affects all alike.
std::vector<std::vector<double>> sample_seconds(std::span<const Contender> contenders,
                                                const TimingOptions &options = {});
/// The median of those.
std::vector<double> median_seconds(std::span<const Contender> contenders,
                                   const TimingOptions &options = {});

/// These three need at least one value.
double median(std::vector<double> values);
/// The range of the middle half, as a fraction of the median.
double spread(std::vector<double> values);
double geometric_mean(std::span<const double> values);

} // namespace reaxis::measure

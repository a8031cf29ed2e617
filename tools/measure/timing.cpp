#include "tools/measure/timing.h"

#include <algorithm>
#include <cmath>

namespace reaxis::measure {
namespace {

/// A sample this long makes the cost of reading the clock negligible.
constexpr double min_sample_seconds = 200e-6;
/// A call slower than this moves more than the caches hold, so warming them gains nothing.
constexpr double cacheable_call_seconds = 8e-3;
/// A last-level cache that takes only what L2 evicts needs several passes to fill again. With one,
/// whichever contender follows a streaming one measures up to half its steady speed.
constexpr int warming_passes = 10;
constexpr double max_warming_seconds = 6e-3;

class Sampler {
public:
  Sampler(const Contender &contender, const TimingOptions &options)
      : contender_(contender), options_(options) {}

  void sample() {
    if (options_.make_cold) {
      options_.make_cold();
      record(time_batch());
      return;
    }
    // The contender before this one may have streamed the destination out of the cache.
    if (samples_.empty() || samples_.back() < cacheable_call_seconds) {
      double seconds = time_batch();
      if (samples_.empty() && seconds >= cacheable_call_seconds) {
        record(seconds);
        return;
      }
      while (seconds < min_sample_seconds) {
        batch_calls_ *= 2;
        seconds = time_batch();
      }
      for (int pass = 1; pass < warming_passes && pass * seconds < max_warming_seconds; ++pass)
        time_batch();
    }
    record(time_batch());
  }

  bool has_spent_budget() const { return spent_seconds_ > options_.budget_seconds; }
  const std::vector<double> &samples() const { return samples_; }

private:
  double time_batch() const {
    if (options_.clock)
      return options_.clock([&] { contender_(batch_calls_); });
    const Stopwatch stopwatch;
    contender_(batch_calls_);
    return stopwatch.seconds();
  }

  void record(double batch_seconds) {
    samples_.push_back(batch_seconds / batch_calls_);
    spent_seconds_ += batch_seconds;
  }

  const Contender &contender_;
  const TimingOptions &options_;
  int64_t batch_calls_ = 1;
  double spent_seconds_ = 0;
  std::vector<double> samples_;
};

} // namespace

std::vector<std::vector<double>> sample_seconds(std::span<const Contender> contenders,
                                                const TimingOptions &options) {
  std::vector<Sampler> samplers;
  samplers.reserve(contenders.size());
  for (const Contender &contender : contenders)
    samplers.emplace_back(contender, options);

  const Stopwatch stopwatch;
  int rounds = 0;
  do {
    for (Sampler &sampler : samplers)
      if (!sampler.has_spent_budget())
        sampler.sample();
  } while (++rounds < options.min_samples || stopwatch.seconds() < options.budget_seconds);

  std::vector<std::vector<double>> samples(samplers.size());
  std::ranges::transform(samplers, samples.begin(), &Sampler::samples);
  return samples;
}

std::vector<double> median_seconds(std::span<const Contender> contenders,
                                   const TimingOptions &options) {
  std::vector<double> medians(contenders.size());
  std::ranges::transform(sample_seconds(contenders, options), medians.begin(), median);
  return medians;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double spread(std::vector<double> values) {
  std::ranges::sort(values);
  const size_t quarter = values.size() / 4;
  return (values.rbegin()[ptrdiff_t(quarter)] - values[quarter]) / median(values);
}

double geometric_mean(std::span<const double> values) {
  double log_sum = 0;
  for (const double value : values)
    log_sum += std::log(value);
  return std::exp(log_sum / values.size());
}

} // namespace reaxis::measure

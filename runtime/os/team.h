// Threads for timings, which the runtime's own pool is too private to serve.

#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

namespace reaxis::os {

/// Like a well-made pool, its threads spin between calls that follow closely, and otherwise sleep,
/// which leaves the cores to whatever else is timed.
class Team {
public:
  using Work = std::function<void(int member)>;

  /// The caller of `run` is one of the `size` members.
  explicit Team(int size) {
    for (int member = 1; member < size; ++member)
      helpers_.emplace_back([this, member] { serve(member); });
  }
  ~Team() { start(nullptr); }

  int size() const { return int(helpers_.size()) + 1; }

  /// Returns once every member has done `work`.
  void run(const Work &work) {
    start(&work);
    work(0);
    while (unfinished_ != 0)
      std::this_thread::yield();
  }

private:
  void start(const Work *work) {
    work_ = work;
    unfinished_ = size() - 1;
    ++round_;
    round_.notify_all();
  }

  void serve(int member) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds spin_time(100);
    for (int served = 0;; ++served) {
      for (const auto idle_since = Clock::now(); round_ == served;)
        if (Clock::now() - idle_since > spin_time)
          round_.wait(served);
      if (!work_)
        return;
      (*work_)(member);
      --unfinished_;
    }
  }

  const Work *work_ = nullptr; ///< Null tells the helpers to leave.
  std::atomic<int> round_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::vector<std::jthread> helpers_;
};

} // namespace reaxis::os

// Finds the fastest of a few schedules from the times of consecutive calls.
//
//     heats   The favourite runs first, and then each of the others, for as long as it looks good.
//     final   The two best challengers and the favourite run again, several calls each.
//
// A challenger wins only if it beat the favourite in both. Calls are timed in runs, not in turns,
// because stores that bypass the cache leave it empty for several calls of whatever follows.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/format/lesson.h"

#include <array>
#include <span>

namespace reaxis::runtime {

class Race {
public:
  static constexpr size_t max_entrants = generic_choice + 1;

  struct Entrant {
    int64_t choice = 0;
    bool bypasses_cache = false;
    double handicap = 1;   ///< Multiplies its times.
    double least_time = 0; ///< It can do no better, so it sits out if the leader does.
  };

  Race() = default;
  /// The first entrant is the favourite. If it takes about `usual_time`, nothing else runs.
  explicit Race(std::span<const Entrant> entrants, double usual_time = 0);

  /// The choice for the next call, and once the race is over the winner.
  int64_t choice() const { return lanes_[current_].choice; }
  /// Takes the time of a call that followed `choice()`, in any unit.
  void record(double time);

  bool is_over() const { return phase_ == Phase::over; }
  /// Whether it ended because the favourite took its usual time.
  bool was_walkover() const { return was_walkover_; }
  double winning_time() const { return lanes_[current_].best / lanes_[current_].handicap; }

private:
  enum class Phase { heats, final, over };
  static constexpr int timed_final_calls = 3;

  struct Lane : Entrant {
    double best = 0; ///< In its heat. 0 if it had none.
    bool is_finalist = false;
    int final_calls = 0;
    std::array<double, timed_final_calls> final_times{};
  };

  bool heat_goes_on(double time) const;
  void end_heat();
  void start_final();
  void next_finalist();
  void decide();
  void hand_to(size_t lane);
  std::span<Lane> lanes() { return {lanes_.data(), lane_count_}; }

  std::array<Lane, max_entrants> lanes_{};
  size_t lane_count_ = 0;
  size_t current_ = 0;
  Phase phase_ = Phase::over;
  bool was_walkover_ = false;
  double usual_time_ = 0;
  double leading_time_ = 0;
  double lost_time_ = 0; ///< Beyond what the favourite would have taken.
  int calls_ = 0;
  // Of the current lane's run.
  int run_calls_ = 0;
  int settling_calls_ = 0; ///< How many it may take for the caches to suit it.
};

} // namespace reaxis::runtime

// Chooses among the schedules of one kernel, by a Race for each Situation in which it is called.

#pragma once

#include "runtime/format/lesson.h"
#include "runtime/learning/race.h"

#include <atomic>
#include <chrono>
#include <optional>

namespace reaxis::runtime {

/// Absent for a call so small that reading the clock would be a part of it.
std::optional<Situation> situation_of(const void *dst, int64_t traffic_bytes, int64_t threads);

/// Any number of threads may use it. Nothing but making it and taking its lessons allocates, and
/// nothing takes a lock or waits.
class Learner {
  struct Study;

public:
  /// `stored` are lessons of earlier processes.
  Learner(const core::KernelSpec &spec, const core::Kernel &kernel, bool may_be_generic,
          std::span<const Lesson> stored);

  /// The choice for one call, which is timed for as long as this lives if a race needs that.
  class Turn {
  public:
    Turn(Learner &learner, Situation situation, int64_t traffic_bytes);
    ~Turn();
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;

    int64_t choice() const { return choice_; }

  private:
    Learner &learner_;
    Study *timed_ = nullptr;
    int64_t choice_ = 0;
    int64_t traffic_bytes_;
    std::chrono::steady_clock::time_point start_;
  };

  /// The best that is known, for a call that cannot be timed.
  int64_t best_choice(Situation situation) const;
  /// The winner of the latest race, or 0.
  int64_t latest_choice() const { return latest_choice_; }
  /// Those that it has learned since it was last asked.
  std::vector<Lesson> take_new_lessons();
  /// Rises whenever any Learner has a new lesson.
  static uint64_t lesson_count();

private:
  struct Candidate {
    int64_t choice;
    bool bypasses_cache = false;
    bool needs_aligned_dst = false;
  };

  struct Study {
    enum class State : uint8_t { unopened, between_calls, in_call, learned, taken };

    std::atomic<State> state = State::unopened;
    std::atomic<int64_t> choice = 0;
    // Only for the thread that sets `in_call`, and unchanged from `learned` on.
    int64_t nanoseconds_per_gib = 0;
    Race race;
  };

  /// Further situations get the planner's first guess.
  static constexpr size_t max_situations = 12;

  Study *study_of(Situation situation);
  Race start_race(Situation situation, const Study &study) const;
  void record(Study &study, double nanoseconds_per_gib);

  std::array<std::atomic<uint32_t>, max_situations> situations_{}; ///< Their codes, or 0.
  std::array<Study, max_situations> studies_;
  std::vector<Candidate> candidates_;
  int64_t l2_bytes_, last_level_bytes_;
  std::atomic<int64_t> latest_choice_ = 0;
};

} // namespace reaxis::runtime

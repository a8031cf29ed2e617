#include "runtime/learning/learner.h"

#include "runtime/core/kernel/last_level.h"
#include "runtime/core/kernel/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace reaxis::runtime {
namespace {

constinit std::atomic<uint64_t> lessons_learned = 0;

/// Tensors that fit L2 and move faster than this are there already. Bypassing it cannot win then,
/// and its first call, which has to empty the cache, takes as long as ten others.
constexpr double resident_nanoseconds_per_gib = 1e9 / 24;

int64_t bytes_moved_together(const core::Problem &problem) {
  const int64_t element = problem.src_element_bytes;
  const bool shares_run = !problem.loops.empty() &&
                          problem.loops.back().src_stride_bytes == element &&
                          problem.loops.back().dst_stride_bytes == element;
  return shares_run ? std::llround(core::estimate(problem.loops.back().extent)) * element : element;
}

} // namespace

std::optional<Situation> situation_of(const void *dst, int64_t traffic_bytes, int64_t threads) {
  if (traffic_bytes < core::least_raced_traffic_bytes)
    return std::nullopt;
  return Situation{uint8_t(std::bit_width(uint64_t(traffic_bytes)) - 1),
                   uint8_t(std::bit_width(uint64_t(threads - 1))),
                   uintptr_t(dst) % core::cache_line_bytes == 0};
}

Learner::Learner(const core::KernelSpec &spec, const core::Kernel &kernel, bool may_be_generic,
                 std::span<const Lesson> stored)
    : l2_bytes_(spec.target.caches.l2_bytes),
      last_level_bytes_(core::usable_last_level_bytes(spec.target.caches)) {
  const size_t count = 1 + std::min(kernel.alternatives.size(), core::max_alternatives);
  for (size_t choice = 0; choice < count; ++choice) {
    const core::Schedule schedule = core::parse_schedule(kernel.schedule_of(choice), spec.problem);
    candidates_.push_back({.choice = int64_t(choice),
                           .bypasses_cache = schedule.stores != core::Schedule::Stores::cached,
                           .needs_aligned_dst = core::dst_alignment_bytes(spec.problem, schedule) ==
                                                core::cache_line_bytes});
  }
  // With arithmetic or single bytes its trial would be long and lost. Otherwise it may well win,
  // and so runs before the race is out of calls.
  if (may_be_generic && !spec.problem.epilogue && bytes_moved_together(spec.problem) > 1)
    candidates_.insert(candidates_.begin() + 1, {generic_choice});
  // Room is left for what this process alone does.
  for (const Lesson &lesson : stored.first(std::min(stored.size(), max_situations / 2))) {
    if (std::ranges::count(candidates_, lesson.choice, &Candidate::choice) == 0)
      continue;
    Study &study = *study_of(lesson.situation);
    study.choice = lesson.choice;
    study.nanoseconds_per_gib = lesson.nanoseconds_per_gib;
    if (&lesson == stored.data())
      latest_choice_ = lesson.choice;
  }
}

Learner::Study *Learner::study_of(Situation situation) {
  for (size_t index = 0; index < max_situations; ++index) {
    uint32_t code = situations_[index].load(std::memory_order_relaxed);
    if ((code == 0 && situations_[index].compare_exchange_strong(code, situation.code())) ||
        code == situation.code())
      return &studies_[index];
  }
  return nullptr;
}

int64_t Learner::best_choice(Situation situation) const {
  const auto *found = std::ranges::find(situations_, situation.code(),
                                        [](const auto &code) { return code.load(); });
  return found == situations_.end() ? 0 : studies_[found - situations_.begin()].choice.load();
}

Race Learner::start_race(Situation situation, const Study &study) const {
  const int64_t traffic_bytes = int64_t{1} << situation.traffic_log2;
  const double handicap = bypass_handicap(traffic_bytes, last_level_bytes_);
  const double least_time = traffic_bytes < l2_bytes_ ? resident_nanoseconds_per_gib : 0;
  std::array<Race::Entrant, Race::max_entrants> entrants;
  size_t count = 0;
  const auto enter = [&](const Candidate &candidate) {
    entrants[count++] = candidate.bypasses_cache
                            ? Race::Entrant{candidate.choice, true, handicap, least_time}
                            : Race::Entrant{candidate.choice};
  };
  enter(*std::ranges::find(candidates_, study.choice.load(), &Candidate::choice));
  for (const Candidate &candidate : candidates_)
    if (candidate.choice != study.choice &&
        (situation.dst_is_aligned || !candidate.needs_aligned_dst))
      enter(candidate);
  // Bypassing the cache takes as long for hot data as for cold, so its usual time proves nothing.
  const bool may_walk_over = entrants.front().handicap == 1;
  return Race({entrants.data(), count}, may_walk_over ? double(study.nanoseconds_per_gib) : 0);
}

void Learner::record(Study &study, double nanoseconds_per_gib) {
  Race &race = study.race;
  race.record(nanoseconds_per_gib);
  if (!race.is_over())
    return study.state.store(Study::State::between_calls, std::memory_order_release);
  study.choice = latest_choice_ = race.choice();
  study.nanoseconds_per_gib = std::llround(race.winning_time());
  study.state = race.was_walkover() ? Study::State::taken : Study::State::learned;
  lessons_learned += race.was_walkover() ? 0 : 1;
}

std::vector<Lesson> Learner::take_new_lessons() {
  std::vector<Lesson> lessons;
  for (size_t index = 0; index < max_situations; ++index) {
    Study &study = studies_[index];
    if (auto state = Study::State::learned;
        study.state.compare_exchange_strong(state, Study::State::taken))
      lessons.push_back(
          {Situation::of_code(situations_[index]), study.choice, study.nanoseconds_per_gib});
  }
  return lessons;
}

uint64_t Learner::lesson_count() { return lessons_learned; }

/// One call at a time is timed. Those beside it follow the best that is known.
Learner::Turn::Turn(Learner &learner, Situation situation, int64_t traffic_bytes)
    : learner_(learner), traffic_bytes_(traffic_bytes) {
  Study *study = learner.study_of(situation);
  if (!study)
    return;
  Study::State state = study->state.load(std::memory_order_acquire);
  if (state >= Study::State::in_call ||
      !study->state.compare_exchange_strong(state, Study::State::in_call)) {
    choice_ = study->choice.load(std::memory_order_relaxed);
    return;
  }
  if (state == Study::State::unopened)
    study->race = learner.start_race(situation, *study);
  timed_ = study;
  choice_ = study->race.choice();
  start_ = std::chrono::steady_clock::now();
}

Learner::Turn::~Turn() {
  if (!timed_)
    return;
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start_;
  // A coarse clock may not have moved.
  learner_.record(*timed_, std::max(time.count(), 1.0) * (1 << 30) / double(traffic_bytes_));
}

} // namespace reaxis::runtime

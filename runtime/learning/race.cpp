#include "runtime/learning/race.h"

#include <algorithm>

namespace reaxis::runtime {
namespace {

/// A last level that takes only what L2 evicts needs several passes to fill, and one to empty.
constexpr int filling_calls = 4, emptying_calls = 1;
/// For each of three finalists, one call to start and three to time, and the caches' one change.
constexpr int most_final_calls = 3 * 4 + filling_calls;
constexpr int most_heat_calls = max_calls_to_learn - most_final_calls;

/// Against the leader: a trial this slow is dropped at once, or while the caches settle this slow.
constexpr double hopeless = 1.2, hopeless_unsettled = 3;
/// A smaller gain is as likely to be noise.
constexpr double least_gain = 1.03;
/// The heats end once they have cost as much as this many calls of the favourite.
constexpr double most_lost_calls = 5;
/// A stored time that is further off than this is from other conditions, such as cold data.
constexpr double usual_spread = 1.4;

} // namespace

Race::Race(std::span<const Entrant> entrants, double usual_time)
    : lane_count_(entrants.size()), phase_(Phase::heats), usual_time_(usual_time),
      settling_calls_(filling_calls) {
  // Those that store as the favourite does go first, so that the caches have to change only once.
  Lane *lane = lanes_.data();
  for (const bool alike : {true, false})
    for (const Entrant &entrant : entrants)
      if ((entrant.bypasses_cache == entrants.front().bypasses_cache) == alike)
        *lane++ = {entrant};
}

void Race::record(double time) {
  Lane &lane = lanes_[current_];
  ++calls_;
  ++run_calls_;
  if (phase_ == Phase::final) {
    if (run_calls_ > std::max(settling_calls_, 1))
      lane.final_times[lane.final_calls++] = time * lane.handicap;
    if (lane.final_calls == timed_final_calls)
      next_finalist();
    return;
  }
  if (current_ > 0)
    lost_time_ += time - lanes_[0].best / lanes_[0].handicap;
  time *= lane.handicap;
  const bool goes_on = heat_goes_on(time);
  lane.best = lane.best == 0 ? time : std::min(lane.best, time);
  if (!goes_on)
    end_heat();
}

bool Race::heat_goes_on(double time) const {
  const Lane &lane = lanes_[current_];
  if (calls_ >= most_heat_calls || run_calls_ > settling_calls_ + 2)
    return false;
  if (current_ == 0)
    return run_calls_ <= 2 || time * least_gain < lane.best;
  if (lost_time_ > most_lost_calls * lanes_[0].best)
    return false;
  if (run_calls_ <= settling_calls_)
    return time < hopeless_unsettled * leading_time_ &&
           (run_calls_ <= 2 || time * least_gain < lane.best || time < hopeless * leading_time_);
  return time < hopeless * leading_time_ && (run_calls_ == 1 || time * least_gain < lane.best);
}

void Race::end_heat() {
  const Lane &lane = lanes_[current_];
  leading_time_ = current_ == 0 ? lane.best : std::min(leading_time_, lane.best);
  was_walkover_ = current_ == 0 && winning_time() < usual_time_ * usual_spread &&
                  usual_time_ < winning_time() * usual_spread;
  size_t next = current_ + 1;
  while (next < lane_count_ && lanes_[next].least_time > leading_time_)
    ++next;
  if (was_walkover_)
    phase_ = Phase::over;
  else if (next < lane_count_ && calls_ < most_heat_calls &&
           lost_time_ <= most_lost_calls * lanes_[0].best)
    hand_to(next);
  else
    start_final();
}

void Race::start_final() {
  phase_ = Phase::final;
  for (int place = 0; place < 2; ++place) {
    Lane *challenger = nullptr;
    for (Lane &lane : lanes().subspan(1))
      if (!lane.is_finalist && lane.best > 0 && lane.best * least_gain < lanes_[0].best &&
          lane.best < hopeless * leading_time_ && (!challenger || lane.best < challenger->best))
        challenger = &lane;
    if (challenger)
      challenger->is_finalist = lanes_[0].is_finalist = true;
  }
  next_finalist();
}

/// Backwards, so that again the caches change at most once.
void Race::next_finalist() {
  for (size_t index = lane_count_; index-- > 0;)
    if (lanes_[index].is_finalist && lanes_[index].final_calls == 0)
      return hand_to(index);
  decide();
}

/// A challenger's typical call has to beat the favourite's best one.
void Race::decide() {
  phase_ = Phase::over;
  current_ = 0;
  double time_to_beat = std::ranges::min(lanes_[0].final_times) / least_gain;
  for (size_t index = 1; index < lane_count_; ++index) {
    Lane &lane = lanes_[index];
    std::ranges::sort(lane.final_times);
    if (const double median = lane.final_times[timed_final_calls / 2];
        lane.is_finalist && median < time_to_beat) {
      time_to_beat = median;
      current_ = index;
    }
  }
}

void Race::hand_to(size_t lane) {
  const bool bypasses = lanes_[lane].bypasses_cache;
  settling_calls_ = bypasses == lanes_[current_].bypasses_cache ? 0
                    : bypasses                                  ? emptying_calls
                                                                : filling_calls;
  current_ = lane;
  run_calls_ = 0;
}

} // namespace reaxis::runtime

// The rules of learning, on made-up times.

#include "runtime/learning/race.h"
#include "tests/support/random.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

using runtime::Race;

struct Outcome {
  int64_t winner = 0;
  std::vector<int64_t> calls; ///< The choice of each.
  double total_time = 0;
};

std::vector<Race::Entrant> entrants(size_t count) {
  std::vector<Race::Entrant> all(count);
  for (size_t choice = 0; choice < count; ++choice)
    all[choice].choice = int64_t(choice);
  return all;
}

Outcome run(Race race, const std::function<double(int64_t choice)> &time_of) {
  Outcome outcome;
  while (!race.is_over() && outcome.calls.size() < 1000) {
    outcome.calls.push_back(race.choice());
    const double time = time_of(race.choice());
    outcome.total_time += time;
    race.record(time);
  }
  outcome.winner = race.choice();
  return outcome;
}

Outcome run(const std::vector<double> &times, double usual_time = 0) {
  return run(Race(entrants(times.size()), usual_time),
             [&](int64_t choice) { return times[choice]; });
}

TEST(Race, TheFastestWins) {
  EXPECT_EQ(run({10, 12, 7, 9, 30}).winner, 2);
  EXPECT_EQ(run({10, 12, 11}).winner, 0);
  EXPECT_EQ(run({10}).winner, 0);
}

TEST(Race, ASlowTrialIsDroppedAtOnce) {
  EXPECT_EQ(std::ranges::count(run({10, 20, 9}).calls, 1), 1);
}

TEST(Race, AnUnusualTimeStartsItAgain) {
  EXPECT_THAT(run({10, 5}, /*usual_time=*/11).calls, testing::Each(0));
  EXPECT_EQ(run({10, 5}, /*usual_time=*/4).winner, 1);
}

TEST(Race, AHandicapCounts) {
  const auto winner = [](double time) {
    const std::vector<Race::Entrant> all = {{0}, {1, /*bypasses_cache=*/true, /*handicap=*/1.5}};
    return run(Race(all), [&](int64_t choice) { return choice == 0 ? 10 : time; }).winner;
  };
  EXPECT_EQ(winner(8), 0);
  EXPECT_EQ(winner(6), 1);
}

TEST(Race, AnEntrantThatCannotWinSitsOut) {
  const std::vector<Race::Entrant> all = {{0}, {.choice = 1, .least_time = 8}, {2}};
  const auto race = [&](const std::vector<double> &times) {
    return run(Race(all), [&](int64_t choice) { return times[choice]; });
  };
  const Outcome hot = race({7, 9, 6});
  EXPECT_THAT(hot.calls, testing::Each(testing::Ne(1)));
  EXPECT_EQ(hot.winner, 2);
  EXPECT_EQ(race({20, 9, 19}).winner, 1);
}

TEST(Race, CachedStoresGetTimeToFillTheCache) {
  const std::vector<Race::Entrant> all = {{0, /*bypasses_cache=*/true}, {1}};
  int warm_calls = 0;
  const auto time_of = [&](int64_t choice) {
    warm_calls = choice == 0 ? 0 : warm_calls + 1;
    return choice == 0 ? 10 : std::max(7.0, 26.0 - 5 * warm_calls);
  };
  EXPECT_EQ(run(Race(all), time_of).winner, 1);
}

TEST(Race, NoiseSeldomUnseatsAFasterFavourite) {
  Random random(1);
  int upsets = 0;
  for (int index = 0; index < 1000; ++index) {
    // Every call varies by a tenth, and one in eight is interrupted.
    const auto time_of = [&](int64_t choice) {
      return double((choice == 0 ? 100 : 105) * random.between(100, 110) *
                    (random.one_in(8) ? 3 : 1));
    };
    upsets += run(Race(entrants(8)), time_of).winner != 0;
  }
  EXPECT_LE(upsets, 10);
}

TEST(Race, EndsWithinItsCallsAndItsCost) {
  Random random(2);
  for (int index = 0; index < 2000; ++index) {
    std::vector<Race::Entrant> all = entrants(random.between(1, Race::max_entrants));
    std::vector<double> times;
    for (Race::Entrant &entrant : all) {
      entrant.bypasses_cache = random.one_in(2);
      times.push_back(times.empty() ? 100 : double(random.between(50, 400)));
    }
    const Outcome outcome = run(Race(all), [&](int64_t choice) { return times[choice]; });
    const auto calls = std::ssize(outcome.calls);
    ASSERT_LE(calls, 50);
    ASSERT_LE(outcome.total_time + double(50 - calls) * times[outcome.winner], 1.25 * 50 * 100);
  }
}

} // namespace
} // namespace reaxis::test

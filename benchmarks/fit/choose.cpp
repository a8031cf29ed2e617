#include "benchmarks/fit/choose.h"

#include "compiler/planner/portfolio.h"
#include "compiler/planner/styles.h"
#include "tools/measure/timing.h"

#include <algorithm>
#include <functional>

namespace reaxis::fit {
namespace {

using Styles = std::vector<size_t>;
using Stores = core::Schedule::Stores;

/// The rest of a race is left to what other machines favour.
constexpr size_t most_styles = 8;
/// What a Style has to add to the mean. One that needs code of its own, in every case, adds both.
constexpr double least_gain = 0.003, least_gain_for_code = 0.008;

/// Hot, aligned calls count as much as the others together.
constexpr Condition weighted_conditions[] = {aligned, aligned, misaligned, cold};

double mean_speed(std::span<const Survey> surveys,
                  const std::function<double(const Survey &, Condition)> &speed) {
  std::vector<double> speeds;
  for (const Survey &survey : surveys)
    for (const Condition condition : weighted_conditions)
      speeds.push_back(speed(survey, condition));
  return measure::geometric_mean(speeds);
}

double guessed_speed(std::span<const Survey> surveys, size_t first, size_t otherwise) {
  return mean_speed(surveys, [&](const Survey &survey, Condition condition) {
    const std::vector<double> &speeds = survey.speeds[condition];
    return speeds[first] > 0 ? speeds[first] : speeds[otherwise];
  });
}

/// Those of `styles` that a kernel has room for.
std::pair<Styles, size_t> admit(const Survey &survey, const Styles &styles) {
  compiler::Portfolio portfolio;
  Styles admitted;
  for (const size_t style : styles) {
    if (std::optional<core::Schedule> schedule = survey.schedules[style]) {
      schedule->otherwise.clear();
      if (portfolio.offer(*schedule))
        admitted.push_back(style);
    }
  }
  return {admitted, portfolio.piece_count()};
}

double learned_speed(std::span<const Survey> surveys, const Styles &styles) {
  return mean_speed(surveys, [&](const Survey &survey, Condition condition) {
    double best = 0;
    for (const size_t style : admit(survey, styles).first)
      best = std::max(best, survey.speeds[condition][style]);
    return best;
  });
}

double worth(std::span<const Survey> surveys, const Styles &styles) {
  double pieces = 0;
  for (const Survey &survey : surveys)
    pieces += static_cast<double>(admit(survey, styles).second);
  return learned_speed(surveys, styles) - least_gain * static_cast<double>(styles.size()) -
         least_gain_for_code * pieces / static_cast<double>(surveys.size());
}

size_t best_style(const std::function<double(size_t)> &score) {
  std::vector<double> scores(compiler::all_styles().size());
  for (size_t style = 0; style < scores.size(); ++style)
    scores[style] = score(style);
  return std::ranges::max_element(scores) - scores.begin();
}

} // namespace

Lineup choose_styles(std::span<const Survey> surveys) {
  const auto serves_all = [](size_t style) {
    return compiler::all_styles()[style].stores.value_or(Stores::streamed) != Stores::streamed;
  };
  const size_t otherwise = best_style(
      [&](size_t style) { return serves_all(style) ? guessed_speed(surveys, style, style) : 0; });
  const size_t first = best_style([&](size_t style) {
    return serves_all(style) ? 0 : guessed_speed(surveys, style, otherwise);
  });

  Styles styles = {otherwise};
  if (guessed_speed(surveys, first, otherwise) > guessed_speed(surveys, otherwise, otherwise))
    styles.insert(styles.begin(), first);
  const auto with = [&](size_t style) {
    Styles more = styles;
    more.push_back(style);
    return more;
  };
  while (styles.size() < most_styles) {
    const size_t next = best_style([&](size_t style) { return worth(surveys, with(style)); });
    if (worth(surveys, with(next)) <= worth(surveys, styles))
      break;
    styles.push_back(next);
  }
  return {styles, guessed_speed(surveys, styles.front(), otherwise),
          learned_speed(surveys, styles)};
}

double choose_cacheable_bytes(std::span<const Survey> surveys) {
  const auto named = [](std::string_view name) {
    const std::vector<compiler::Style> &all = compiler::all_styles();
    return std::ranges::find(all, name, &compiler::Style::name) - all.begin();
  };
  const auto cached = named("cached"), streamed = named("streamed"), staged = named("staged");
  const auto speed_from = [&](const Survey &threshold) {
    return mean_speed(surveys, [&](const Survey &survey, Condition condition) {
      const std::vector<double> &speeds = survey.speeds[condition];
      const double bypassing = std::max(speeds[streamed], speeds[staged]);
      return survey.traffic_bytes >= threshold.traffic_bytes && bypassing > 0 ? bypassing
                                                                              : speeds[cached];
    });
  };
  return std::ranges::max(surveys, {}, speed_from).traffic_bytes;
}

} // namespace reaxis::fit

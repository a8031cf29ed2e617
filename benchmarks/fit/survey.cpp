#include "benchmarks/fit/survey.h"

#include "compiler/driver/backends.h"
#include "compiler/planner/model_planner.h"
#include "runtime/core/kernel/last_level.h"
#include "runtime/format/lesson.h"
#include "runtime/os/executable_kernel.h"
#include "tools/measure/timing.h"

#include <algorithm>
#include <cmath>

namespace reaxis::fit {
namespace {

using core::Schedule;
using Stores = Schedule::Stores;

/// One kernel that holds every schedule.
class Contest {
public:
  Contest(const core::Problem &problem, const core::Target &target,
          const std::vector<Schedule> &schedules, const measure::Buffers &buffers)
      : problem_(problem), schedules_(schedules), buffers_(buffers),
        handicap_(runtime::bypass_handicap(buffers.traffic_bytes(),
                                           usable_last_level_bytes(target.caches))),
        fits_cache_(buffers.traffic_bytes() < usable_last_level_bytes(target.caches)),
        code_(compile(problem, target, schedules)) {}

  bool fits_cache() const { return fits_cache_; }

  /// The least of a few rounds for each schedule. Those far behind get only one.
  std::vector<double> seconds(Condition condition) const {
    std::vector<double> least(schedules_.size(), INFINITY);
    for (int round = 0; round < (fits_cache_ && condition != cold ? 3 : 2); ++round) {
      const double limit = 1.3 * std::ranges::min(least);
      std::optional<bool> bypassed;
      for (size_t choice = 0; choice < schedules_.size(); ++choice) {
        const Schedule &schedule = schedules_[choice];
        if (least[choice] > limit ||
            (condition == misaligned &&
             buffers_.dst_offset_bytes() % core::dst_alignment_bytes(problem_, schedule) != 0))
          continue;
        const bool bypasses = schedule.stores != Stores::cached;
        if (fits_cache_ && condition != cold)
          for (int settling = bypasses == bypassed ? 1 : 5; settling > 0; --settling)
            time_call(choice, condition);
        bypassed = bypasses;
        std::vector<double> times(buffers_.traffic_bytes() < (2 << 20) ? 5 : 1);
        std::ranges::generate(times, [&] { return time_call(choice, condition); });
        least[choice] =
            std::min(least[choice], measure::median(times) * (bypasses ? handicap_ : 1));
      }
    }
    return least;
  }

private:
  static core::Kernel compile(const core::Problem &problem, const core::Target &target,
                              const std::vector<Schedule> &schedules) {
    compiler::StepTimer timer;
    return compiler::compile(compiler::backend_of(core::BackendId::mlir), problem, schedules,
                             target, timer);
  }

  double time_call(size_t choice, Condition condition) const {
    constexpr double one[] = {1, 0};
    const core::KernelParams params{nullptr, one, static_cast<int64_t>(choice)};
    if (condition == cold)
      buffers_.evict();
    const measure::Stopwatch stopwatch;
    code_.function()(buffers_.source(),
                     condition == misaligned ? buffers_.destination()
                                             : buffers_.aligned_destination(),
                     &params, 0, core::all_tasks);
    return stopwatch.seconds();
  }

  const core::Problem &problem_;
  const std::vector<Schedule> &schedules_;
  const measure::Buffers &buffers_;
  double handicap_;
  bool fits_cache_;
  os::ExecutableKernel code_;
};

} // namespace

Survey survey(const Case &item, const core::Target &target, measure::Buffers &buffers) {
  const core::Problem &problem = item.problem;
  const compiler::ModelPlanner planner(problem, compiler::model_for(target));
  Survey result{compiler::traffic_bytes(problem)};
  std::vector<Schedule> distinct;
  for (const compiler::Style &style : compiler::all_styles()) {
    std::optional<Schedule> &schedule = result.schedules.emplace_back();
    if (const auto recipe = planner.follow(style)) {
      schedule = compiler::make_schedule(*recipe, *recipe, problem, target);
      // It never runs here.
      for (Schedule &fallback : schedule->otherwise)
        fallback = core::scalar_schedule(problem);
      if (std::ranges::count(distinct, *schedule) == 0)
        distinct.push_back(*schedule);
    }
  }
  // The caches have to change only once in a round.
  std::ranges::sort(distinct, {}, &Schedule::stores);

  buffers.fit(item.request);
  // Whatever was there before could make arithmetic slow.
  std::fill_n(buffers.aligned_destination(),
              buffers.dst_offset_bytes() + std::ssize(buffers.destination_bytes()), std::byte{});
  const Contest contest(problem, target, distinct, buffers);
  for (const Condition condition : {aligned, misaligned, cold}) {
    if (condition == cold && !contest.fits_cache()) {
      result.speeds[cold] = result.speeds[aligned];
      continue;
    }
    const std::vector<double> seconds = contest.seconds(condition);
    for (const std::optional<Schedule> &schedule : result.schedules)
      result.speeds[condition].push_back(
          schedule ? std::ranges::min(seconds) /
                         seconds[std::ranges::find(distinct, *schedule) - distinct.begin()]
                   : 0);
  }
  return result;
}

} // namespace reaxis::fit

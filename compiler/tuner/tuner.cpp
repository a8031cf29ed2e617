// Searches for a faster Schedule by changing one field of the planner's Recipe at a time, and
// keeping each change that helps. Each back end has a planner of its own, which turns a Recipe into
// a schedule that it accepts.

#include "compiler/tuner/tuner.h"

#include "compiler/driver/backends.h"
#include "compiler/tuner/trial.h"
#include "runtime/core/support/error.h"
#include "runtime/os/executable_kernel.h"
#include "runtime/os/host.h"

#include <algorithm>
#include <chrono>
#include <set>

namespace reaxis::compiler {

namespace {

using core::Side;
using Stores = core::Schedule::Stores;
using Clock = std::chrono::steady_clock;

/// A smaller gain than this is as likely to be noise.
constexpr double min_gain = 1.02;
constexpr size_t max_tiles = 6;

using Change = std::function<void(Recipe &)>;

/// What to try, with the likeliest gains first.
std::vector<Change> list_changes(const Planner &planner) {
  const auto other = [](Side side) { return side == Side::src ? Side::dst : Side::src; };
  const auto replan = [&planner](Stores stores) {
    return [planned = planner.choose_recipe(stores)](Recipe &recipe) { recipe = planned; };
  };
  const auto take_tile = [&planner](size_t rank) {
    return [&planner, rank](Recipe &recipe) {
      if (const auto tiles = planner.rank_tiles(recipe.stores); rank < tiles.size())
        recipe.tile = tiles[rank].proposal.tile;
    };
  };
  std::vector<Change> changes = {
      replan(Stores::streamed),
      replan(Stores::staged),
      [](Recipe &recipe) { recipe.dst_run_bytes *= 2; },
      [](Recipe &recipe) {
        recipe.dst_run_bytes = std::max<int64_t>(64, recipe.dst_run_bytes / 2);
      },
      // With a line of each row at a time, the source is few enough streams for the hardware.
      [](Recipe &recipe) {
        if (recipe.stores == Stores::streamed) {
          recipe.dst_run_bytes = 64;
          recipe.prefetch_src = false;
        }
      },
      [](Recipe &recipe) { recipe.block_bytes = std::max<int64_t>(2048, recipe.block_bytes / 2); },
      [](Recipe &recipe) { recipe.block_bytes *= 2; },
      [=](Recipe &recipe) { recipe.tile_walk = other(recipe.tile_walk); },
      [](Recipe &recipe) {
        recipe.panel_src_run_bytes = recipe.panel_src_run_bytes == 256 ? 64 : 256;
      },
      // Another tile often pays only in a panel that is no wider than it is.
      [take_second = take_tile(1)](Recipe &recipe) {
        recipe.panel_src_run_bytes = 0;
        take_second(recipe);
      },
      replan(Stores::cached),
      [=](Recipe &recipe) { recipe.block_walk = other(recipe.block_walk); },
      [](Recipe &recipe) { recipe.prefetch_src = !recipe.prefetch_src; },
      [](Recipe &recipe) { recipe.prefetch_dst = !recipe.prefetch_dst; },
      [](Recipe &recipe) { recipe.panel_src_run_bytes = 0; },
      [](Recipe &recipe) {
        using enum core::Schedule::Loads;
        recipe.loads = recipe.loads == direct ? gathered : direct;
      },
  };
  for (size_t rank = 0; rank < max_tiles; ++rank)
    changes.emplace_back(take_tile(rank));
  changes.emplace_back([](Recipe &recipe) { recipe.dst_run_bytes *= 8; });
  changes.emplace_back([](Recipe &recipe) {
    if (recipe.stores != Stores::cached)
      recipe.stores = recipe.stores == Stores::staged ? Stores::streamed : Stores::staged;
  });
  return changes;
}

struct Candidate {
  Candidate(const Backend &backend, const core::KernelSpec &spec, StepTimer timer = {})
      : backend(backend), kernel(compile(backend, spec, timer)), code(kernel),
        schedule(kernel.schedule) {}

  const Backend &backend;
  core::Kernel kernel;
  os::ExecutableKernel code;
  std::string schedule; ///< Of which `kernel` may follow only the part that trials run.
};

/// The planner's first guess, without the alternatives that a tuned kernel must not have.
std::unique_ptr<Candidate> first_candidate(const Backend &backend, core::KernelSpec spec) {
  spec.schedule = core::to_string(choose_schedules(backend, spec).schedules.front());
  return std::make_unique<Candidate>(backend, spec);
}

/// An aligned trial never runs what a streamed schedule of known extents falls back on.
/// That is over half of the compile, and the budget is better spent on more candidates.
core::KernelSpec shorten_for_trial(const Backend &backend, core::Schedule schedule,
                                   const core::KernelSpec &whole) {
  if (schedule.stores != Stores::streamed || whole.problem.symbol_count() > 0)
    return whole;
  schedule.otherwise = {core::scalar_schedule(whole.problem)};
  const core::KernelSpec shorter{whole.problem, whole.target, backend.id,
                                 core::to_string(schedule)};
  return backend.objection(shorter) ? whole : shorter;
}

class Search {
public:
  Search(const Backend &first, core::KernelSpec spec, double budget_seconds,
         std::function<void(const TuningProgress &)> on_progress, const core::TrialCall &call)
      : spec_(std::move(spec)), budget_seconds_(budget_seconds),
        on_progress_(std::move(on_progress)), best_(first_candidate(first, spec_)),
        trial_(spec_.problem, call, best_->code.function()), tried_({{first.id, best_->schedule}}) {
    trial_.time_seconds(best_->code.function());
    progress_.best_seconds = progress_.default_seconds =
        trial_.time_seconds(best_->code.function());
    report();
  }

  core::Kernel run(std::span<const Backend *const> rivals) {
    const Backend &first = best_->backend;
    // Another back end seldom wins, so it gets more time only if its first try is ahead.
    for (const Backend *rival : rivals)
      if (!rival->objection({spec_.problem, spec_.target, rival->id}) &&
          wins(*rival, rival->planner(spec_.problem, spec_.target)->plan().schedules.front()))
        climb(*rival, budget_seconds_ / 2);
    climb(first, budget_seconds_);
    if (best_->kernel.schedule != best_->schedule)
      best_ =
          build(best_->backend, {spec_.problem, spec_.target, best_->backend.id, best_->schedule});
    return best_->kernel;
  }

private:
  void climb(const Backend &backend, double until_seconds) {
    const std::unique_ptr<Planner> planner = backend.planner(spec_.problem, spec_.target);
    const std::vector<Change> changes = list_changes(*planner);
    const auto helps = [&](const Recipe &recipe) {
      return elapsed_seconds() < until_seconds && wins(backend, planner->make_schedule(recipe));
    };
    const std::vector<Recipe> planned = planner->list_recipes();
    Recipe best = planned.front();
    for (const Recipe &recipe : std::span(planned).subspan(1))
      if (helps(recipe))
        best = recipe;
    for (bool improved = true; improved;) {
      improved = false;
      for (const Change &change : changes) {
        // A change that helps is made again, until it stops helping.
        for (Recipe next = best; change(next), helps(next); best = next)
          improved = true;
      }
    }
  }

  double elapsed_seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  /// Compiles `spec` and checks its output.
  std::unique_ptr<Candidate> build(const Backend &backend, const core::KernelSpec &spec) {
    auto candidate = std::make_unique<Candidate>(backend, spec);
    if (!trial_.is_correct(candidate->code.function()))
      core::fail(core::Fault::internal, "tune: two schedules give different results for ",
                 core::to_string(spec_.problem), ": ", best_->kernel.schedule, " and ",
                 spec.schedule);
    return candidate;
  }

  /// Makes `schedule` the best if it is new and faster.
  bool wins(const Backend &backend, const core::Schedule &schedule) {
    std::string text = core::to_string(schedule);
    if (!tried_.emplace(backend.id, text).second)
      return false;
    const core::KernelSpec whole{spec_.problem, spec_.target, backend.id, text};
    std::unique_ptr<Candidate> candidate =
        build(backend, trial_.is_aligned() ? shorten_for_trial(backend, schedule, whole) : whole);
    candidate->schedule = std::move(text);
    const double gain = measure_gain(candidate->code.function());
    if (gain >= min_gain) {
      best_ = std::move(candidate);
      progress_.best_seconds /= gain;
    }
    report();
    return gain >= min_gain;
  }

  /// The median ratio of alternating runs, so that a busy machine slows both alike. A candidate
  /// that is behind gets no more of the budget.
  double measure_gain(core::KernelFunction candidate) {
    const bool is_slow = progress_.best_seconds > budget_seconds_ / 400;
    const auto time = [&](core::KernelFunction kernel) {
      // A kernel that fits the caches is timed with them as it leaves them, which after a streaming
      // one takes several passes.
      for (int pass = 0; !is_slow && pass < 6 && pass * progress_.best_seconds < 2e-3; ++pass)
        trial_.time_seconds(kernel);
      return trial_.time_seconds(kernel);
    };
    std::vector<double> gains;
    const size_t rounds = is_slow ? 3 : 9;
    while (gains.size() < rounds) {
      const double best_seconds = time(best_->code.function());
      gains.push_back(best_seconds / time(candidate));
      std::ranges::sort(gains);
      if (gains.size() >= rounds / 3 && gains[gains.size() / 2] < 1)
        break;
    }
    return gains[(gains.size() - 1) / 2];
  }

  void report() {
    progress_.candidates_tried = static_cast<int>(tried_.size());
    progress_.elapsed_seconds = elapsed_seconds();
    if (on_progress_)
      on_progress_(progress_);
  }

  Clock::time_point start_ = Clock::now();
  core::KernelSpec spec_;
  double budget_seconds_;
  std::function<void(const TuningProgress &)> on_progress_;
  std::unique_ptr<Candidate> best_;
  Trial trial_;
  std::set<std::pair<core::BackendId, std::string>> tried_;
  TuningProgress progress_;
};

} // namespace

core::Kernel tune(const core::KernelSpec &spec, double budget_seconds,
                  const std::function<void(const TuningProgress &)> &on_progress,
                  const core::TrialCall &call) {
  return tune(spec, budget_seconds, on_progress,
              spec.backend == core::BackendId::automatic ? backends()
                                                         : std::vector{&backend_of(spec.backend)},
              call);
}

core::Kernel tune(const core::KernelSpec &spec, double budget_seconds,
                  const std::function<void(const TuningProgress &)> &on_progress,
                  const std::vector<const Backend *> &backends, const core::TrialCall &call) {
  if (!os::host_target().runs(spec.target))
    core::fail(core::Fault::input, "tune: this machine cannot run code for ",
               spec.target.level().name);
  // If all object, the last one's objection is the error.
  const auto first =
      std::find_if(backends.begin(), backends.end() - 1,
                   [&](const Backend *backend) { return !backend->objection(spec); });
  return Search(**first, spec, budget_seconds, on_progress, call).run({first + 1, backends.end()});
}

} // namespace reaxis::compiler

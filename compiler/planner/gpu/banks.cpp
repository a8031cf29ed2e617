#include "compiler/planner/gpu/banks.h"

#include "runtime/core/kernel/gpu/sweep.h"

#include <cmath>
#include <numbers>

namespace reaxis::compiler::gpu {
namespace {

using core::Side;
using core::gpu::Schedule;
using core::gpu::SharedLayout;
using core::gpu::warp_lanes;

constexpr int64_t bank_count = 32, bank_bytes = 4, pass_bytes = bank_count * bank_bytes;
constexpr int64_t most_samples = 24;
/// A conflict costs as much as so many accesses that have none.
constexpr double conflict_weight = 4;

/// Some of the accesses of one sweep. An access here is the lanes that one pass could serve.
class Sample {
public:
  Sample(const core::Problem &problem, const Schedule &schedule, Side side,
         const core::gpu::Stream &shared, bool ends_runs_on_a_pass)
      : width_(std::max(shared.cell.widest_bytes(), bank_bytes)), lanes_(pass_bytes / width_) {
    const core::gpu::Walk walk(problem, schedule, side);
    const core::Box &cell = schedule.cell(side);
    int64_t run_slots = 1, rows = 1;
    for (size_t place = 0; place < walk.loops.size(); ++place) {
      const size_t loop = walk.loops[place];
      (place < walk.run_loop_count ? run_slots : rows) *= schedule.tile[loop] / cell[loop];
      if (schedule.tile[loop] > cell[loop])
        loops_.push_back(loop);
    }
    idle_lanes_ = ends_runs_on_a_pass && run_slots > 1 ? -run_slots & (lanes_ - 1) : 0;
    const int64_t pitch = run_slots + idle_lanes_, total = core::ceil_div(pitch * rows, lanes_);
    accesses_ = double(total * std::ssize(shared.cell.accesses));

    const int64_t count = std::min(total, most_samples);
    for (int64_t sample = 0; sample < count; ++sample) {
      // Steps of the golden ratio fall in with no period of the rows or the pads.
      const double place = std::fmod(double(sample) * std::numbers::phi, 1);
      const int64_t first = (count == total ? sample : int64_t(place * double(total))) * lanes_;
      for (int64_t slot = first; slot < first + lanes_; ++slot) {
        // An idle lane adds nothing to what its neighbour needs.
        int64_t rest =
            std::min(slot / pitch, rows - 1) * run_slots +
            (slot / pitch < rows ? std::min(slot % pitch, run_slots - 1) : run_slots - 1);
        for (const size_t loop : loops_) {
          const int64_t cells = schedule.tile[loop] / cell[loop], index = rest % cells * cell[loop];
          steps_.push_back({int32_t(index), int32_t(index / schedule.load[loop])});
          rest /= cells;
        }
      }
    }
    sample_count_ = count;
  }

  int64_t idle_lanes() const { return idle_lanes_; }
  double accesses() const { return accesses_; }

  double count_passes(const SharedLayout &layout, const Schedule &schedule) const {
    int64_t passes = 0;
    auto step = steps_.begin();
    for (int64_t sample = 0; sample < sample_count_; ++sample) {
      std::array<std::array<int32_t, warp_lanes>, bank_count> words;
      std::array<int8_t, bank_count> depths{};
      for (int64_t lane = 0; lane < lanes_; ++lane) {
        int64_t offset = 0;
        for (const size_t loop : loops_) {
          offset += step->index * layout.pitch_bytes[loop] + step->pads * schedule.pad_bytes[loop];
          ++step;
        }
        const auto word = int32_t(offset >> std::countr_zero(uint64_t(width_)));
        const size_t bank = word & (lanes_ - 1);
        const std::span held(words[bank].data(), depths[bank]);
        if (std::ranges::find(held, word) == held.end())
          words[bank][depths[bank]++] = word;
      }
      passes += std::ranges::max(depths);
    }
    return double(passes) / double(sample_count_);
  }

private:
  struct Step {
    int32_t index, pads;
  };

  int64_t width_, lanes_, idle_lanes_ = 0, sample_count_ = 0;
  double accesses_ = 0;
  std::vector<size_t> loops_;
  std::vector<Step> steps_; ///< For each sample, lane and loop.
};

struct Outcome {
  double cost = 0, accesses = 0, passes = 0;
  std::array<int64_t, 2> idle_lanes{};
};

class BankSearch {
public:
  BankSearch(const core::Problem &problem, Schedule &schedule)
      : problem_(problem), schedule_(schedule) {
    const std::vector<core::gpu::Sweep> sweeps = list_sweeps(problem, schedule, {});
    for (const Side side : {Side::src, Side::dst}) {
      const core::gpu::Stream &shared = side == Side::src ? sweeps[0].to() : sweeps[1].from();
      pad_unit_ = std::max(pad_unit_, shared.cell.widest_bytes());
      std::vector<Sample> &samples = samples_[size_t(side)];
      samples.emplace_back(problem, schedule, side, shared, true);
      if (samples.front().idle_lanes() != 0)
        samples.emplace_back(problem, schedule, side, shared, false);
    }
    best_ = evaluate();
  }

  /// Takes each loop in turn that the lanes of a loading warp go along.
  double run() {
    int64_t lanes = 1;
    for (const size_t loop : core::gpu::Walk(problem_, schedule_, Side::src).loops) {
      const int64_t cells = schedule_.tile[loop] / schedule_.load[loop];
      if (cells > 1 && schedule_.takes_pad(loop) && lanes < 4 * warp_lanes)
        choose_pad(loop);
      lanes *= cells;
    }
    schedule_.idle_lanes = best_.idle_lanes;
    return best_.passes / best_.accesses;
  }

private:
  void choose_pad(size_t loop) {
    const int64_t unit = std::max(pad_unit_, bank_bytes);
    const int64_t pitch =
        SharedLayout(problem_, schedule_).pitch_bytes[loop] * schedule_.load[loop];
    int64_t &pad = schedule_.pad_bytes[loop], chosen = 0;
    for (pad = -pitch & (unit - 1); pad < pass_bytes && best_.passes > best_.accesses;
         pad += unit) {
      if (SharedLayout(problem_, schedule_).bytes > core::gpu::max_shared_bytes)
        break;
      // A larger pad must earn its memory.
      if (const Outcome outcome = evaluate(); outcome.cost < 0.98 * best_.cost) {
        best_ = outcome;
        chosen = pad;
      }
    }
    pad = chosen;
  }

  Outcome evaluate() const {
    const SharedLayout layout(problem_, schedule_);
    Outcome total;
    for (const Side side : {Side::src, Side::dst}) {
      std::optional<Outcome> best;
      for (const Sample &sample : samples_[size_t(side)]) {
        const double passes = sample.count_passes(layout, schedule_);
        const double cost = sample.accesses() * (1 + conflict_weight * (passes - 1));
        if (!best || cost < best->cost) {
          best = {cost, sample.accesses(), sample.accesses() * passes};
          total.idle_lanes[size_t(side)] = sample.idle_lanes();
        }
      }
      total.cost += best->cost;
      total.accesses += best->accesses;
      total.passes += best->passes;
    }
    return total;
  }

  const core::Problem &problem_;
  Schedule &schedule_;
  int64_t pad_unit_ = 1; ///< Any other pad would narrow an access.
  std::array<std::vector<Sample>, 2> samples_;
  Outcome best_;
};

} // namespace

double spread_over_banks(const core::Problem &problem, Schedule &schedule) {
  return BankSearch(problem, schedule).run();
}

} // namespace reaxis::compiler::gpu

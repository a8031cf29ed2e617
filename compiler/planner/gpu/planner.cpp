// Costs are in units of the time that one side of a plain copy takes. Their weights are guesses
// from NVIDIA's guides, and have not been fitted to timings.

#include "compiler/planner/gpu/planner.h"

#include "compiler/planner/gpu/banks.h"
#include "compiler/planner/gpu/boxes.h"
#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/kernel/gpu/sweep.h"
#include "runtime/core/support/error.h"

#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace reaxis::compiler::gpu {
namespace {

using core::ceil_div;
using core::max_alignment_bytes;
using core::volume;
using core::gpu::warp_lanes;

constexpr int64_t usual_threads = 256, usual_tile_bytes = 16 << 10, most_tile_bytes = 40 << 10;
constexpr int64_t most_cell_bytes = 64;
/// A vector may be one of so many in a thread's run, as for the pixels of an RGB image.
constexpr int64_t most_vectors = 3;
constexpr double enough_blocks = 256;
/// For each pair of cells, the cheapest tiles whose conflicts are counted.
constexpr size_t most_tried = 8;

constexpr std::array aligned_runs{64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384};
constexpr std::array even_runs{96,  128, 160, 192,  224,  256,  320,  384, 448,
                               512, 640, 768, 1024, 1536, 2048, 4096, 8192};

struct Candidate {
  Schedule schedule;
  double cost = 0;
  double passes = 1;
};

class Search {
public:
  Search(const core::Problem &problem, const core::Alignment &alignment, bool assumes)
      : problem_(problem), boxes_(problem, alignment, assumes),
        src_bytes_(problem.src_element_bytes * (problem.halves ? 2 : 1)),
        widest_bytes_(std::max(src_bytes_, problem.dst_element_bytes())),
        total_bytes_(boxes_.count_tiles(boxes_.unit()) * double(widest_bytes_)) {
    propose_direct();
    for (const int64_t vector_bytes : {max_alignment_bytes, int64_t{4}})
      propose_shared(vector_bytes);
    std::ranges::sort(candidates_, {}, [](const Candidate &each) {
      return std::tie(each.cost, each.schedule.tile, each.schedule.load, each.schedule.store);
    });
  }

  /// The `count` cheapest, in order.
  std::vector<Candidate> best(size_t count) const {
    std::vector<Candidate> chosen;
    std::map<std::pair<Box, Box>, size_t> tried;
    for (Candidate candidate : candidates_) {
      if (chosen.size() >= count && candidate.cost >= chosen[count - 1].cost)
        break;
      if (++tried[{candidate.schedule.load, candidate.schedule.store}] >= count + most_tried)
        continue;
      if (candidate.schedule.uses_shared_memory())
        candidate.passes = spread_over_banks(problem_, candidate.schedule);
      candidate.cost += price_pass(candidate.schedule) * (candidate.passes - 1);
      chosen.insert(std::ranges::upper_bound(chosen, candidate.cost, {}, &Candidate::cost),
                    std::move(candidate));
    }
    chosen.resize(std::min(count, chosen.size()));
    return chosen;
  }

  std::vector<std::string> explain(const Candidate &chosen) const {
    const Schedule &schedule = chosen.schedule;
    const auto run_text = [&](Side side) {
      const Run run = boxes_.measure(schedule.tile, side);
      return core::concat(std::lround(run.bytes), " bytes, using about ",
                          std::lround(100 / run.touched), "% of their sectors");
    };
    return {schedule.uses_shared_memory()
                ? core::concat("The sides share no long run, so tiles pass through shared memory, "
                               "at about ",
                               std::round(chosen.passes * 100) / 100, " passes an access.")
                : "Threads go through the destination, and shuffle in their registers.",
            "A block reads runs of " + run_text(Side::src) + ".",
            "It writes runs of " + run_text(Side::dst) + "."};
  }

private:
  /// Cells that are vectors of the wider type in the destination, and perhaps in the source too.
  void propose_direct() {
    std::vector<Box> cells = {boxes_.unit()};
    for (int64_t count = max_alignment_bytes / widest_bytes_; count > 1; count /= 2) {
      const Box stored = boxes_.vector_cell(Side::dst, count, most_cell_bytes);
      for (const Box &cell :
           {stored, join_cells(stored, boxes_.vector_cell(Side::src, count, most_cell_bytes))})
        if (volume(cell) * widest_bytes_ <= most_cell_bytes && std::ranges::count(cells, cell) == 0)
          cells.push_back(cell);
    }
    for (const Box &cell : cells) {
      const auto of_cells = [&](int64_t count, bool evenly) {
        return take_cells(cell, count * volume(cell), evenly);
      };
      // What a round scatters is left to the first cache to gather.
      const double scatter = boxes_.measure(of_cells(warp_lanes, false), Side::src).touched - 1;
      const double cell_cost = price_cell(cell, Side::src) + price_cell(cell, Side::dst);
      for (int64_t bytes = 2 * usual_tile_bytes; bytes >= 1024; bytes /= 2) {
        for (const bool evenly : {false, true}) {
          const int64_t count = ceil_div(bytes, volume(cell) * widest_bytes_);
          Schedule schedule{.tile = of_cells(count, evenly), .load = cell};
          schedule.threads = choose_threads(schedule);
          const int64_t warp_cells = volume(schedule.tile) / volume(cell) * warp_lanes;
          const Box share = of_cells(ceil_div(warp_cells, schedule.threads), false);
          const double cost = boxes_.measure(share, Side::src).touched +
                              boxes_.measure(share, Side::dst).touched +
                              price_locality(schedule.tile, Side::src) +
                              price_locality(schedule.tile, Side::dst) + 0.1 * scatter + cell_cost;
          add(std::move(schedule), cost);
        }
      }
    }
  }

  /// About `elements` in whole cells, in the order of the destination.
  Box take_cells(const Box &cell, int64_t elements, bool evenly) const {
    int64_t bytes = elements * problem_.dst_element_bytes();
    Box box = boxes_.grow(cell, Side::dst, bytes, evenly);
    // The cell may reach along loops that the run does not.
    int64_t rows = 1;
    for (const size_t loop : footprint(problem_, box, Side::dst).row_loops)
      rows *= box[loop] == cell[loop] ? cell[loop] : 1;
    return rows == 1 ? box : boxes_.grow(cell, Side::dst, ceil_div(bytes, rows), evenly);
  }

  /// Narrow vectors take more instructions, but are easier to spread over the banks.
  void propose_shared(int64_t vector_bytes) {
    if (problem_.loops.size() < 2)
      return;
    const int64_t element_bytes =
        core::gpu::converts_first(problem_) ? problem_.dst_element_bytes() : src_bytes_;
    const auto vector_on = [&](Side side, int64_t bytes) {
      return boxes_.vector_cell(side, vector_bytes / bytes, most_vectors);
    };
    Schedule schedule{.load = vector_on(Side::src, std::min(src_bytes_, max_alignment_bytes)),
                      .store = vector_on(Side::dst, problem_.dst_element_bytes()),
                      .pad_bytes = std::vector<int64_t>(problem_.loops.size())};
    // A thread transposes in its registers until it can store words as wide as those read back.
    const int64_t word_bytes = std::max<int64_t>(4, volume(schedule.store) * element_bytes);
    for (int64_t count = std::bit_floor(uint64_t(word_bytes / element_bytes));
         count > 1 && volume(schedule.load) * volume(schedule.store) > 1; count /= 2) {
      const auto word = boxes_.contiguous_cell(Side::dst, count, most_vectors);
      if (word && volume(join_cells(schedule.load, *word)) * src_bytes_ <= most_cell_bytes) {
        schedule.load = join_cells(schedule.load, *word);
        break;
      }
    }
    if (volume(schedule.load) * widest_bytes_ > core::gpu::max_cell_bytes)
      schedule.load = boxes_.unit();

    if (!candidates_.empty() && candidates_.back().schedule.load == schedule.load &&
        candidates_.back().schedule.store == schedule.store)
      return;

    const Box cell = join_cells(schedule.load, schedule.store);
    const double fixed_cost =
        0.02 + price_cell(schedule.load, Side::src) + price_cell(schedule.store, Side::dst);
    const std::vector<Box> dst_runs = list_runs(cell, Side::dst);
    std::vector<Box> tiles;
    for (const Box &src_run : list_runs(cell, Side::src)) {
      for (Box tile : dst_runs) {
        std::ranges::transform(tile, src_run, tile.begin(), std::ranges::max);
        if (volume(tile) <= most_tile_bytes / element_bytes)
          tiles.push_back(std::move(tile));
      }
    }
    std::ranges::sort(tiles);
    tiles.erase(std::ranges::unique(tiles).begin(), tiles.end());
    for (Box &tile : tiles) {
      double cost = fixed_cost;
      for (const Side side : {Side::src, Side::dst}) {
        const Run run = boxes_.measure(tile, side);
        cost += run.touched + price_locality(run);
      }
      schedule.tile = std::move(tile);
      schedule.threads = choose_threads(schedule);
      add(schedule, cost);
    }
  }

  std::vector<Box> list_runs(const Box &cell, Side side) const {
    std::vector<Box> runs;
    const auto take = [&](int64_t bytes, bool evenly) {
      if (Box run = boxes_.grow(cell, side, bytes, evenly); std::ranges::count(runs, run) == 0)
        runs.push_back(std::move(run));
    };
    for (const int64_t bytes : aligned_runs)
      take(bytes, false);
    for (const int64_t bytes : even_runs)
      take(bytes, true);
    return runs;
  }

  /// Narrow accesses cost instructions, and a thread's long run parts the lanes of each.
  double price_cell(const Box &cell, Side side) const {
    const int64_t accesses = boxes_.count_accesses(cell, side);
    const auto bytes = double(volume(cell) * widest_bytes_);
    return 0.06 * double(accesses) / bytes +
           0.002 * (double(accesses) / double(footprint(problem_, cell, side).row_count) - 1);
  }

  /// The less a pass moves, the sooner shared memory is what a kernel waits for.
  double price_pass(const Schedule &schedule) const {
    return 0.2 + 0.6 / double(volume(schedule.cell(Side::dst)) * widest_bytes_);
  }

  /// Memory serves long runs best. A small tensor stays in the last cache, which cares less.
  double price_locality(const Run &run) const {
    return (total_bytes_ > (4 << 20) ? 6 : 1.5) / run.bytes;
  }
  double price_locality(const Box &tile, Side side) const {
    return price_locality(boxes_.measure(tile, side));
  }

  int64_t choose_threads(const Schedule &schedule) const {
    const int64_t slots = volume(schedule.tile) / volume(schedule.load);
    const bool is_long =
        slots > 32 * usual_threads && volume(schedule.tile) * widest_bytes_ > usual_tile_bytes;
    return std::min((is_long ? 2 : 1) * usual_threads, ceil_div(slots, warp_lanes) * warp_lanes);
  }

  /// Adds what the size of the tile costs: idle threads, and too few blocks at once or in all.
  void add(Schedule schedule, double cost) {
    const double blocks = boxes_.count_tiles(schedule.tile);
    const auto bytes = double(volume(schedule.tile) * widest_bytes_);
    cost += 0.05 * (1 - total_bytes_ / (blocks * bytes));
    cost += 0.004 * std::log2(std::max(1.0, enough_blocks / blocks));
    cost += 0.003 * std::abs(std::log2(bytes / usual_tile_bytes));
    const bool is_known = !schedule.uses_shared_memory() &&
                          std::ranges::count(candidates_, schedule, &Candidate::schedule) > 0;
    if (!is_known)
      candidates_.push_back({std::move(schedule), cost});
  }

  const core::Problem &problem_;
  Boxes boxes_;
  int64_t src_bytes_, widest_bytes_; ///< For one element of the destination.
  double total_bytes_;
  std::vector<Candidate> candidates_;
};

/// Gives each of `schedules`, which count on their `?` extents, a fallback that does not.
void add_fallbacks(const core::Problem &problem, const core::Alignment &alignment,
                   std::span<Schedule> schedules) {
  if (problem.symbol_count() == 0)
    return;
  const Schedule fallback = Search(problem, alignment, false).best(1).front().schedule;
  for (Schedule &schedule : schedules) {
    schedule.otherwise = {fallback};
    if (core::gpu::list_entries(problem, schedule, alignment).front().conditions.empty())
      schedule.otherwise.clear();
  }
}

} // namespace

Planning plan(const core::Problem &problem, const core::Alignment &alignment) {
  const Search search(problem, alignment, true);
  const Candidate chosen = search.best(1).front();
  Planning planning{chosen.schedule, search.explain(chosen)};
  add_fallbacks(problem, alignment, {&planning.schedule, 1});
  if (planning.schedule.is_conditional())
    planning.reasons.emplace_back(
        "A second entry serves the calls whose '?' leave rows unaligned.");
  return planning;
}

std::vector<Schedule> list_rivals(const core::Problem &problem, const core::Alignment &alignment) {
  const Search search(problem, alignment, true);
  std::vector<Schedule> rivals = {search.best(1).front().schedule};
  for (Candidate &candidate : search.best(24)) {
    for (const int64_t threads : {candidate.schedule.threads, int64_t{128}, int64_t{512}}) {
      candidate.schedule.threads = threads;
      if (std::ranges::count(rivals, candidate.schedule) == 0)
        rivals.push_back(candidate.schedule);
    }
  }
  add_fallbacks(problem, alignment, rivals);
  return rivals;
}

} // namespace reaxis::compiler::gpu

#include "tests/compiler/random_schedule.h"

#include "compiler/driver/backends.h"

#include <algorithm>

namespace reaxis::test {
namespace {

using Stores = core::Schedule::Stores;

int64_t clamp_to_extent(int64_t size, const core::Loop &loop) {
  return loop.extent.is_constant() ? std::min(size, loop.extent.factor) : size;
}

/// Mostly along the innermost loops of either side, where the networks are interesting.
core::Box random_tile(const core::Problem &problem, Random &random) {
  core::Box tile(problem.loops.size(), 1);
  const int64_t most = 768 / problem.widest_element_bytes();
  const std::vector<size_t> by_side[] = {core::loops_by_stride(problem, core::Side::dst),
                                         core::loops_by_stride(problem, core::Side::src)};
  for (size_t turn = 0; turn < 2 * tile.size(); ++turn) {
    const size_t loop = by_side[turn % 2][turn / 2];
    const int64_t size =
        random.one_in(2) ? int64_t{1} << random.between(0, 6) : random.between(1, 20);
    core::Box grown = tile;
    grown[loop] = std::max(tile[loop], clamp_to_extent(size, problem.loops[loop]));
    if (core::volume(grown) <= most)
      tile = grown;
  }
  return tile;
}

void draw_blocking(core::Schedule &schedule, const core::Problem &problem, Random &random) {
  for (size_t loop = 0; loop < problem.loops.size(); ++loop) {
    const int64_t in_panel = random.one_in(2) ? 1 : random.between(1, 8);
    const int64_t in_block = in_panel + (random.one_in(2) ? 0 : random.between(0, 8));
    schedule.panel[loop] = clamp_to_extent(in_panel * schedule.tile[loop], problem.loops[loop]);
    schedule.block[loop] = clamp_to_extent(in_block * schedule.tile[loop], problem.loops[loop]);
  }
  if (random.one_in(2))
    std::ranges::copy(random.permutation(problem.loops.size()), schedule.block_order.begin());
  schedule.prefetch_src = random.one_in(2);
  schedule.prefetch_dst = schedule.stores == Stores::cached && random.one_in(2);
}

core::Schedule draw(const core::Problem &problem, Random &random, Stores stores,
                    bool may_fall_back = true) {
  core::Schedule schedule = core::scalar_schedule(problem);
  schedule.vector_bytes = 16 << random.between(0, 2);
  schedule.tile = random_tile(problem, random);
  for (core::LoopOrder *order : {&schedule.tile_order, &schedule.panel_order})
    if (random.one_in(2))
      std::ranges::copy(random.permutation(order->size()), order->begin());
  if (random.one_in(4))
    schedule.tails = core::Schedule::Tails::scalar;
  schedule.stores = stores;
  if (stores != Stores::staged && random.one_in(3))
    schedule.grid = core::Schedule::Grid::shifted;
  else if (random.one_in(4))
    schedule.loads = core::Schedule::Loads::gathered;
  draw_blocking(schedule, problem, random);
  if (may_fall_back && random.one_in(5))
    schedule.least_bytes = random.between(1, 40'000);
  if (schedule.is_conditional())
    schedule.otherwise = {
        draw(problem, random, random.one_in(2) ? Stores::staged : Stores::cached, false)};
  return schedule;
}

} // namespace

int scaled(int count) {
  const char *scale = std::getenv("REAXIS_TEST_SCALE");
  return scale ? count * std::stoi(scale) : count;
}

core::Schedule random_schedule(const core::Problem &problem, Random &random) {
  // Few tiles can be streamed, so that gets many tries before the next kind does.
  for (int64_t kind = random.between(0, 2);; kind = std::max<int64_t>(0, kind - 1))
    for (int attempt = 0; attempt < 30; ++attempt)
      if (auto schedule = draw(problem, random, static_cast<Stores>(kind));
          !core::find_flaw(schedule, problem))
        return schedule;
}

std::vector<core::Schedule> random_schedules(const core::Problem &problem, Random &random) {
  std::vector<core::Schedule> schedules = {random_schedule(problem, random)};
  for (int64_t more = random.between(1, 5); more > 0; --more) {
    core::Schedule variation = schedules.back();
    draw_blocking(variation, problem, random);
    if (random.one_in(3))
      variation.panel = schedules.back().panel;
    const bool varies = !core::find_flaw(variation, problem) && !random.one_in(5);
    schedules.push_back(varies ? variation : random_schedule(problem, random));
  }
  return schedules;
}

core::Schedule random_halide_schedule(const core::Problem &problem, const core::Target &target,
                                      Random &random) {
  constexpr core::BackendId halide = core::BackendId::halide;
  for (;;) {
    core::Schedule schedule = random_schedule(problem, random);
    schedule.vector_bytes = target.vector_bytes();
    for (core::Schedule &other : schedule.otherwise)
      other.vector_bytes = target.vector_bytes();
    if (!compiler::backend_of(halide).objection({problem, target, halide, to_string(schedule)}))
      return schedule;
  }
}

} // namespace reaxis::test

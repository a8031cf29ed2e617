#include "compiler/planner/gpu/boxes.h"

#include "runtime/core/kernel/gpu/sweep.h"

#include <cmath>
#include <numeric>

namespace reaxis::compiler::gpu {

using core::ceil_div;
using core::gpu::sector_bytes;

Box join_cells(Box left, const Box &right) {
  std::ranges::transform(left, right, left.begin(), std::lcm<int64_t, int64_t>);
  return left;
}

Boxes::Boxes(const core::Problem &problem, const core::Alignment &alignment, bool assumes)
    : problem_(problem), alignment_(alignment), assumes_(assumes) {
  for (const core::Loop &loop : problem.loops)
    extents_.push_back(loop.extent.is_constant()
                           ? loop.extent.factor
                           : int64_t(std::min(estimate(loop.extent), 0x1p40)));
  for (const Side side : {Side::src, Side::dst})
    for (const size_t loop : loops_by_stride(problem, side))
      if (stride_bytes(problem.loops[loop], side) != 0)
        orders_[size_t(side)].push_back(loop);
}

std::optional<Box> Boxes::contiguous_cell(Side side, int64_t count, int64_t most_vectors) const {
  Box cell = unit();
  int64_t run = 1;
  for (const size_t loop : orders_[size_t(side)]) {
    const core::Size extent = problem_.loops[loop].extent,
                     stride = stride_bytes(problem_.loops[loop], side);
    if (run % count == 0 || !stride.is_constant() ||
        std::abs(stride.factor) != run * element_bytes(problem_, side))
      break;
    const int64_t missing = count / std::gcd(count, run);
    if (extent.factor % missing == 0 || (assumes_ && !extent.is_constant()))
      cell[loop] = missing;
    else if (extent.is_constant() && extent.factor <= count * most_vectors)
      cell[loop] = extent.factor;
    else
      break;
    run *= cell[loop];
  }
  return run % count == 0 && run <= count * most_vectors ? std::optional(cell) : std::nullopt;
}

Box Boxes::vector_cell(Side side, int64_t most_count, int64_t most_vectors) const {
  for (int64_t count = most_count; count > 1; count /= 2)
    if (const auto cell = contiguous_cell(side, count, most_vectors);
        cell && core::gpu::cell_alignment(problem_, *cell, side, pointer_alignment(side),
                                          assumes_) >= count * element_bytes(problem_, side))
      return *cell;
  return unit();
}

int64_t Boxes::count_accesses(const Box &cell, Side side) const {
  const core::Footprint shape = footprint(problem_, cell, side);
  return shape.row_count * shape.run_bytes /
         std::gcd(shape.run_bytes, core::gpu::cell_alignment(problem_, cell, side,
                                                             pointer_alignment(side), assumes_));
}

Box Boxes::grow(const Box &cell, Side side, int64_t bytes, bool evenly) const {
  Box box = cell;
  int64_t held = element_bytes(problem_, side);
  for (const size_t loop : orders_[size_t(side)]) {
    const int64_t wanted = ceil_div(bytes, held), whole = extent(loop);
    if (wanted >= whole && problem_.loops[loop].extent.is_constant()) {
      held *= box[loop] = whole;
      continue;
    }
    int64_t step = cell[loop], size = wanted;
    if (evenly && wanted < whole)
      size = ceil_div(whole, ceil_div(whole, wanted));
    else if (const int64_t sector = sector_bytes / std::gcd(sector_bytes, held); wanted >= sector)
      step = std::lcm(step, sector);
    box[loop] = ceil_div(size, step) * step;
    if (problem_.loops[loop].extent.is_constant())
      box[loop] = std::min(box[loop], whole);
    else if (box[loop] > whole)
      held *= box[loop] = ceil_div(whole, step) * step;
    if (wanted <= box[loop])
      break;
  }
  return box;
}

Run Boxes::measure(const Box &box, Side side) const {
  const core::Footprint shape = bridged_footprint(problem_, box, side);
  auto needed = double(element_bytes(problem_, side));
  for (const size_t loop : shape.run_loops)
    needed *= double(box[loop]);
  double share = 1; // Of a whole run, since the last tile has a shorter one.
  if (!shape.run_loops.empty())
    if (const size_t cut = shape.run_loops.back(); box[cut] < extent(cut))
      share = double(extent(cut)) / double(ceil_div(extent(cut), box[cut]) * box[cut]);

  // What divides the start of every run. A tensor that is aligned at all starts on a sector.
  int64_t grain =
      pointer_alignment(side) < core::max_alignment_bytes ? pointer_alignment(side) : sector_bytes;
  for (const size_t loop : orders_[size_t(side)]) {
    const core::Size stride = stride_bytes(problem_.loops[loop], side);
    const int64_t residue = stride.factor % sector_bytes;
    if (std::ranges::count(shape.run_loops, loop) == 0) {
      if (stride.is_constant() || !assumes_)
        grain = std::gcd(grain, residue);
    } else if (box[loop] < extent(loop)) {
      grain = std::gcd(
          grain, residue * (stride.factor < 0 ? std::gcd(box[loop], extent(loop)) : box[loop]));
    }
  }
  const double touched =
      double(ceil_div(shape.run_bytes, grain) * grain) * share + double(sector_bytes - grain);
  return {needed * share, touched / (needed * share)};
}

double Boxes::count_tiles(const Box &tile) const {
  double count = 1;
  for (size_t loop = 0; loop < tile.size(); ++loop)
    count *= double(ceil_div(extent(loop), tile[loop]));
  return count;
}

} // namespace reaxis::compiler::gpu

#include "compiler/planner/strategies.h"

#include "runtime/core/kernel/schedule.h"

#include <algorithm>
#include <array>

namespace reaxis::compiler {

namespace {

using core::Box;
using core::Problem;
using core::Side;
using core::Target;

/// A tensor of a few vectors is unrolled whole.
std::vector<Box> whole_tensor(const Problem &problem, const Target &target) {
  const core::Size count = problem.element_count();
  if (!count.is_constant() ||
      count.factor > 16 * target.vector_bytes() / problem.widest_element_bytes())
    return {};
  Box tile;
  for (const core::Loop &loop : problem.loops)
    tile.push_back(loop.extent.factor);
  return {tile};
}

/// Long runs move, or reverse, a few vectors at a time.
std::vector<Box> runs(const Problem &problem, const Target &) {
  if (shared_run_bytes(problem) < core::cache_line_bytes)
    return {};
  const int64_t element = problem.widest_element_bytes();
  std::vector<Box> tiles = contiguous_boxes(problem, Side::dst, 32 / element, 512 / element);
  std::erase_if(tiles, [](const Box &tile) { return core::volume(tile) != tile.back(); });
  return tiles;
}

/// A run of the source crossed with a run of the destination, each over any number of loops. These
/// are the transposes, and also the interleaves, where one run lies within the other's loops.
std::vector<Box> crossed_runs(const Problem &problem, const Target &) {
  if (shared_run_bytes(problem) >= 2 * core::cache_line_bytes)
    return {};
  // Three lines hold a whole number of 3-byte pixels, and seven vectors one of 7 channels.
  const int64_t most_bytes = 7 * core::cache_line_bytes;
  const auto boxes = [&](Side side) {
    const int64_t element = core::element_bytes(problem, side);
    std::vector<Box> all = contiguous_boxes(problem, side, 8 / element, most_bytes / element);
    // Beyond a line, a longer run gains nothing unless it is the first to be whole lines.
    const auto enough = std::ranges::find_if(all, [&](const Box &box) {
      return core::volume(box) * element % core::cache_line_bytes == 0;
    });
    all.erase(enough == all.end() ? enough : enough + 1, all.end());
    return all;
  };
  std::vector<Box> tiles;
  const std::vector<Box> dst_boxes = boxes(Side::dst);
  for (const Box &src : boxes(Side::src)) {
    for (Box tile : dst_boxes) {
      std::ranges::transform(tile, src, tile.begin(), std::ranges::max);
      tiles.push_back(std::move(tile));
    }
  }
  return tiles;
}

/// Any nest can move one element at a time.
std::vector<Box> elements(const Problem &problem, const Target &) {
  return {Box(problem.loops.size(), 1)};
}

struct Strategy {
  std::string_view name;
  /// Empty if the strategy does not apply.
  std::vector<Box> (*propose)(const Problem &, const Target &);
};

constexpr std::array strategies = {
    Strategy{"whole tensor", whole_tensor},
    Strategy{"runs", runs},
    Strategy{"crossed runs", crossed_runs},
    Strategy{"elements", elements},
};

} // namespace

std::vector<Box> contiguous_boxes(const Problem &problem, Side side, int64_t least, int64_t most) {
  std::vector<Box> boxes;
  Box box(problem.loops.size(), 1);
  Box longest = box;
  int64_t elements = 1;
  for (size_t index : core::loops_by_stride(problem, side)) {
    const core::Size extent = problem.loops[index].extent;
    Box grown = box;
    grown[index] = 2;
    if (core::bridged_footprint(problem, grown, side).row_count > 1)
      continue;
    const int64_t limit = extent.is_constant() ? extent.factor : INT64_MAX;
    while (box[index] < limit && std::min(2 * box[index], limit) <= most / elements) {
      box[index] = std::min(2 * box[index], limit);
      longest = box;
      if (elements * box[index] >= least)
        boxes.push_back(box);
    }
    if (box[index] < limit)
      break;
    elements *= limit;
  }
  return boxes.empty() ? std::vector<Box>{longest} : boxes;
}

double shared_run_bytes(const Problem &problem) {
  if (problem.loops.empty())
    return 0;
  const core::Loop &inner = problem.loops.back();
  const bool shared = inner.dst_stride_bytes == problem.dst_element_bytes() &&
                      (inner.src_stride_bytes == problem.src_element_bytes ||
                       inner.src_stride_bytes == -problem.src_element_bytes);
  return shared ? core::estimate(inner.extent) * problem.widest_element_bytes() : 0;
}

std::vector<TileProposal> propose_tiles(const Problem &problem, const MachineModel &machine) {
  const Target &target = machine.target;
  const int64_t most_elements =
      machine.most_tile_vectors * target.vector_bytes() / problem.widest_element_bytes();
  std::vector<TileProposal> proposals;
  for (const Strategy &strategy : strategies)
    for (Box &tile : strategy.propose(problem, target))
      if (core::volume(tile) <= most_elements &&
          std::ranges::find(proposals, tile, &TileProposal::tile) == proposals.end())
        proposals.push_back({strategy.name, std::move(tile)});
  return proposals;
}

} // namespace reaxis::compiler

// The boxes from which a GPU's cells and tiles are made, and what reading or writing one wastes.

#pragma once

#include "runtime/core/kernel/footprint.h"
#include "runtime/core/kernel/target.h"

namespace reaxis::compiler::gpu {

using core::Box;
using core::Side;

/// The least box that both divide.
Box join_cells(Box left, const Box &right);

struct Run {
  double bytes;   ///< That the box needs in one run, on average.
  double touched; ///< The bytes of the sectors that it touches, over those that it needs.
};

class Boxes {
public:
  /// With `assumes`, every `?` is a multiple of whatever suits.
  Boxes(const core::Problem &problem, const core::Alignment &alignment, bool assumes);

  Box unit() const { return Box(problem_.loops.size(), 1); }
  /// With a typical value for a `?`.
  int64_t extent(size_t loop) const { return extents_[loop]; }

  /// The least box whose run on `side` is a multiple of `count` elements, and at most
  /// `most_vectors` times that.
  std::optional<Box> contiguous_cell(Side side, int64_t count, int64_t most_vectors) const;
  /// The same for the highest count, up to `most_count`, at which those are aligned vectors.
  Box vector_cell(Side side, int64_t most_count, int64_t most_vectors) const;
  /// How many loads or stores a cell takes, roughly.
  int64_t count_accesses(const Box &cell, Side side) const;

  /// Whole cells, taken in the order of `side` until they are about `bytes`. A loop that is cut is
  /// cut `evenly`, or else at a sector.
  Box grow(const Box &cell, Side side, int64_t bytes, bool evenly) const;
  Run measure(const Box &box, Side side) const;
  double count_tiles(const Box &tile) const;

private:
  int64_t pointer_alignment(Side side) const {
    return side == Side::src ? alignment_.src_bytes : alignment_.dst_bytes;
  }

  const core::Problem &problem_;
  core::Alignment alignment_;
  bool assumes_;
  Box extents_;
  std::array<std::vector<size_t>, 2> orders_; ///< For each Side, the loops that move there.
};

} // namespace reaxis::compiler::gpu

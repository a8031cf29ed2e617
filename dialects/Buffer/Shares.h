// Deals out the lines of a block among the steps that prefetch it.
//
// The lines go by rising address in a few streams at once, which keeps more reads in flight than
// one stream does.

#pragma once

#include "runtime/core/kernel/footprint.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <map>

namespace mlir::reaxis {

namespace core = ::reaxis::core;

/// A list of offsets in bytes. Each is a sum of multiples of products of the extents given at the
/// call. A prefetch never faults, so one that wraps does no harm.
struct Offsets {
  int64_t count = 0;
  /// For each set of symbols, the multiple in every offset.
  std::map<uint64_t, SmallVector<int64_t>> terms;

  void append(const Offsets &more);
  /// Adds `times` strides to the offset at `index`.
  void add(int64_t index, core::Size stride, int64_t times);
  /// Repeats the last offset.
  void padTo(int64_t newCount);

  bool operator==(const Offsets &) const = default;
};

struct Shares {
  Offsets starts; ///< Of each share, from the block's lowest byte.
  Offsets lines;  ///< Of any share, from its start.
};

/// About how many boxes of this size `block` holds, and few enough that products cannot overflow.
int64_t countBoxes(const core::Box &block, const core::Box &box);

/// How often to halve a count of steps to get that of their shares, of which there is a limit.
int stepsPerShareLog2(int64_t stepCount);

Shares dealShares(const core::Problem &problem, core::Box block, core::Side side,
                  int64_t shareCount);

} // namespace mlir::reaxis

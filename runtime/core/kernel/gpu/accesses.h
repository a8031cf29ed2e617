// The loads or stores with which one thread reaches a cell. Each is as wide as its alignment is
// known to allow, since a GPU faults on any other.

#pragma once

#include "runtime/core/support/size.h"

#include <vector>

namespace reaxis::core::gpu {

struct Access {
  // Together, the distance from the lowest byte of the cell.
  std::vector<Size> symbolic_bytes;
  int64_t offset_bytes = 0;
  int64_t bytes = 0;
};

/// Where a byte of the cell lies.
struct Spot {
  size_t access;
  int64_t offset_bytes;
};

struct CellAxis {
  int64_t extent;
  Size stride_bytes;
};

struct CellAccesses {
  /// The lowest byte of the cell has `alignment`, as has each distance with symbols in it. Only a
  /// read goes across gaps.
  CellAccesses(std::span<const CellAxis> axes, int64_t element_bytes, int64_t alignment,
               bool is_read);

  int64_t widest_bytes() const;

  std::vector<Access> accesses;
  std::vector<Spot> spots; ///< For each byte, with the elements in row-major order.
};

} // namespace reaxis::core::gpu

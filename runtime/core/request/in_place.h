// Breaks a Request into the three moves that are known to need no second copy of a tensor.

#pragma once

#include "runtime/core/request/program.h"
#include "runtime/core/request/request.h"

namespace reaxis::core {

/// Works on a dense `[batch, rows, columns]` tensor of cells.
struct InPlaceMove {
  enum class Kind {
    transpose,
    flip, ///< Of the rows, which have one column.
    roll, ///< Likewise.
  };

  Kind kind;
  Size batch, rows, columns, cell_bytes;
  int64_t shift = 0;
  size_t stage = 0; ///< Of a transpose or a flip.
};

struct InPlaceProgram {
  std::vector<InPlaceMove> moves;
  /// A stage does its move out of place, on as much as the symbols say: `?0` for the batch, `?1`
  /// rows, `?2` columns, and `?3` for the product of the symbols of a cell. It is never bound.
  Program kernels;
};

/// Throws unless `request` only permutes, flips, reshapes and rolls dense tensors of whole bytes.
InPlaceProgram plan_in_place(const Request &request);

} // namespace reaxis::core

#pragma once

#include "runtime/core/request/piece.h"

namespace reaxis::core {

/// The constant `{0, 4}`, from which `take_half` reads. A Program of Pieces has it third.
inline constexpr BufferId shifts_buffer = 2;

/// A tensor that Pieces are written to.
struct Sink {
  Place place;
  std::vector<Size> strides; ///< For each axis.
  bool is_packed = false;    ///< As for a Piece.
};

/// Whether each byte of a packed `sink` that `piece` writes is all its own.
bool fills_whole_bytes(const Piece &piece, const Sink &sink);

/// The stage that writes `piece`. To a packed sink it fills whole bytes, or is the last element
/// alone. Absent if it reads a packed source in a way that no Problem can.
std::optional<Stage> make_stage(Piece piece, const Sink &sink, bool accumulate);

} // namespace reaxis::core

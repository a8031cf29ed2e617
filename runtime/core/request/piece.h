// After a Cut a tensor is no longer one view of its source, but it is still a few.
//
// A Piece is a nest of loops that knows where each of its points lies along each axis of the
// tensor, where it reads that point from, and what arithmetic the point has met. The Pieces of a
// tensor cover it once:
//
//     f32[6] pad((1,1)) roll(2, axis=0)      [0]  from the source at 5      [1]  a zero
//                                            [2]  a zero                    [3, 8)  the source at 0
//
// Counts and offsets are Formulas, so a Piece may turn out empty at the call.

#pragma once

#include "runtime/core/request/program.h"
#include "runtime/core/request/steps.h"

namespace reaxis::core {

/// One loop of a Piece.
struct Leg {
  Formula count;
  Size step;                 ///< Along its axis. Always positive.
  std::vector<Size> strides; ///< For each of the Piece's places.
};

/// The indices that a Piece covers along one axis.
struct Span {
  Formula start;
  /// Outermost first. All that the later ones reach fits within one step of each.
  std::vector<Leg> legs;
};

struct Piece {
  std::vector<Span> spans;
  /// Where its first point is read, and then each operand of that.
  std::vector<Place> places;
  /// Whether two elements of its source share a byte. That place then counts half bytes.
  bool is_packed = false;
  std::vector<Leg> summed;
  std::vector<Formula> guards; ///< It is empty unless all are positive.
  Epilogue epilogue;
  Factors factors;
  bool is_blank = false; ///< As for a Stage.

  /// Whether it does more than move bits.
  bool computes() const { return !epilogue.ops.empty(); }
  /// Whether it is so for any call.
  bool is_empty() const;
  int64_t weight() const;
};

using Pieces = std::vector<Piece>;

/// Each is a kernel to compile and a call to make.
inline constexpr size_t max_pieces = 64;

/// All of a tensor that lies at `place`.
Piece whole_piece(ElementType type, const Shape &shape, Place place, std::span<const Size> strides);

/// The number of points in `legs`.
Formula count_of(std::span<const Leg> legs);
/// Drops unit loops, and joins those that carry on from one another.
void merge_legs(std::vector<Leg> &legs);

void flip(Piece &piece, size_t axis, const Formula &extent);
/// Multiplies every index along `axis`.
void stretch(Piece &piece, size_t axis, Size factor);
/// Adds an innermost loop along `axis` that reads the same elements again.
void add_copies(Piece &piece, size_t axis, const Formula &count);
/// Takes an axis of extent 1 to `extent`.
void broadcast(Piece &piece, size_t axis, const Formula &extent);
/// Gives it one more place, whose `strides` are for each axis.
void add_place(Piece &piece, BufferId buffer, std::span<const Size> strides);

/// What `pieces` have of the `count` indices from `first`, which becomes 0. Those lie within the
/// axis, which has `extent`.
Pieces crop(const Pieces &pieces, size_t axis, const Formula &extent, const Formula &first,
            const Formula &count);

// These return false or nothing where the loops of `piece` do not line up with what is asked.

/// Keeps the indices that `step` divides, and divides them.
bool thin(Piece &piece, size_t axis, int64_t step);
std::optional<Pieces> reshape(const Piece &piece, const Shape &from, const Shape &to);

} // namespace reaxis::core

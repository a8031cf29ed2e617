// Where each unit of a tile comes from, and how its runs are cut into vectors.

#pragma once

#include "dialects/Shuffle/Network.h"

namespace mlir::reaxis::shuffle {

/// A unit of one side. Those in the gaps of a run count too.
struct Place {
  int row = -1; ///< Negative if there is none.
  int offset = 0;
};

struct Routes {
  /// For the footprints and the unit of `network`.
  Routes(const core::Problem &problem, const core::Box &tile, const Network &network);

  struct Runs {
    int units = 0;
    int rows = 1;
    std::vector<int> pitches; ///< Of the loops along a run, in units, innermost first.
  };

  /// The sources of the units of `piece`, which lies in the destination.
  std::span<const Place> sourcesOf(const Piece &piece) const {
    return std::span(sources).subspan(piece.row * dst.units + piece.offset, piece.count);
  }

  Runs src, dst;
  std::vector<Place> sources; ///< For each unit of the destination, row after row.
};

/// Cuts the runs of one side into cells, and each cell into pieces of at most `length` units.
class Cutter {
public:
  /// If it `overlaps`, the last piece of a cell steps back to be full, where it can.
  Cutter(const Routes::Runs &runs, int cellUnits, int length, bool overlaps);

  /// The sizes of cell worth trying: the whole run and, if pieces would cut through its innermost
  /// loop, cells that keep that loop whole. Those waste part of each vector, but make a 3-byte
  /// pixel or a 6 by 7 matrix as regular as a power of two.
  static std::vector<int> listCells(const Routes::Runs &runs, int length);

  /// By rising address.
  std::vector<Piece> listPieces() const;

  /// A short piece as `pieces` full ones, or else as one access, if its run goes on that far.
  Piece widen(Piece piece, int pieces = 1) const;

  /// The pieces to load for `places`, in the order in which they are needed.
  std::vector<Piece> findInputs(std::span<const Place> places) const;
  /// Where `places` lie in `inputs`, each of which fills a vector of `vectorUnits`.
  Layout findLayout(std::span<const Place> places, const std::vector<Piece> &inputs,
                    int vectorUnits) const;

  const int length;

private:
  Piece homeOf(Place place) const {
    return {place.row, homes[place.offset].offset, homes[place.offset].count};
  }

  int runUnits;
  int rows;
  bool overlaps;
  std::vector<Piece> pieces; ///< Of the first row.
  std::vector<Piece> homes;  ///< For each unit of that row, its piece, widened.
};

/// Each completes `network`, whose `valueBytes` is a lane for the first, and any width that the ISA
/// shuffles in one step for the second. That one gives up if it cannot hope to weigh under
/// `toBeat`.
void connectByLanes(Network &network, const Routes &routes, const Cutter &src, const Cutter &dst);
bool connectWhole(Network &network, const Routes &routes, const Cutter &src, const Cutter &dst,
                  double toBeat);

} // namespace mlir::reaxis::shuffle

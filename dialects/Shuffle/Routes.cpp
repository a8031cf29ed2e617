#include "dialects/Shuffle/Routes.h"

#include <algorithm>
#include <bit>

namespace mlir::reaxis::shuffle {

namespace {

Place advance(Place place, Place step, int count) {
  return {place.row + count * step.row, place.offset + count * step.offset};
}

/// How the points of a tile lie on one side.
struct Numbering {
  Routes::Runs runs;
  Place first{0, 0};        ///< Of the tile's first point.
  std::vector<Place> steps; ///< What a step along each loop adds to it.
};

Numbering number(const core::Problem &problem, const core::Box &tile, const core::Footprint &shape,
                 core::Side side, int unitsPerElement) {
  const auto inUnits = [&](int64_t bytes) {
    return static_cast<int>(bytes / core::element_bytes(problem, side)) * unitsPerElement;
  };
  Numbering result{.runs = {inUnits(shape.run_bytes)}, .steps = std::vector<Place>(tile.size())};
  const auto add = [&](size_t loop, Place step) {
    const bool reversed = core::stride_bytes(problem.loops[loop], side).factor < 0;
    result.steps[loop] = advance({0, 0}, step, reversed ? -1 : 1);
    result.first = advance(result.first, step, reversed ? static_cast<int>(tile[loop]) - 1 : 0);
  };
  for (const size_t loop : shape.run_loops) {
    const int pitch = inUnits(std::abs(core::stride_bytes(problem.loops[loop], side).factor));
    result.runs.pitches.push_back(pitch);
    add(loop, {0, pitch});
  }
  for (const size_t loop : shape.row_loops) {
    add(loop, {result.runs.rows, 0});
    result.runs.rows *= static_cast<int>(tile[loop]);
  }
  return result;
}

} // namespace

Routes::Routes(const core::Problem &problem, const core::Box &tile, const Network &network) {
  const int unitsPerElement = static_cast<int>(problem.src_element_bytes / network.srcUnitBytes);
  const Numbering from = number(problem, tile, network.src, core::Side::src, unitsPerElement);
  const Numbering to = number(problem, tile, network.dst, core::Side::dst, unitsPerElement);
  src = from.runs;
  dst = to.runs;

  std::vector<std::pair<Place, Place>> moves;
  moves.reserve(core::volume(tile) * unitsPerElement);
  for (int part = 0; part < unitsPerElement; ++part)
    moves.emplace_back(advance(from.first, {0, 1}, part), advance(to.first, {0, 1}, part));
  for (size_t loop = 0; loop < tile.size(); ++loop) {
    const size_t known = moves.size();
    for (int step = 1; step < tile[loop]; ++step)
      for (size_t move = 0; move < known; ++move)
        moves.emplace_back(advance(moves[move].first, from.steps[loop], step),
                           advance(moves[move].second, to.steps[loop], step));
  }
  sources.resize(static_cast<size_t>(dst.units) * dst.rows);
  for (const auto &[source, target] : moves)
    sources[target.row * dst.units + target.offset] = source;
}

Cutter::Cutter(const Routes::Runs &runs, int cellUnits, int length, bool overlaps)
    : length(length), runUnits(runs.units), rows(runs.rows), overlaps(overlaps) {
  for (int cell = 0; cell < runUnits; cell += cellUnits) {
    const int cellEnd = std::min(cell + cellUnits, runUnits);
    for (int next = cell; next < cellEnd; next += length) {
      const int begin = overlaps ? std::max(cell, std::min(next, cellEnd - length)) : next;
      const Piece &piece = pieces.emplace_back(Piece{0, begin, std::min(length, cellEnd - begin)});
      homes.resize(piece.offset + piece.count, widen(piece));
    }
  }
}

std::vector<int> Cutter::listCells(const Routes::Runs &runs, int length) {
  std::vector<int> cells = {runs.units};
  if (runs.pitches.size() < 2)
    return cells;
  const int inner = runs.pitches[1];
  if (inner % length == 0 || length % inner == 0)
    return cells;
  if (4 * inner > length || length <= laneBytes)
    cells.push_back(inner);
  if (const int most = inner * static_cast<int>(std::bit_floor<unsigned>(length / inner));
      inner < most && most < runs.units)
    cells.push_back(most);
  return cells;
}

std::vector<Piece> Cutter::listPieces() const {
  std::vector<Piece> all;
  all.reserve(rows * pieces.size());
  for (int row = 0; row < rows; ++row)
    for (const Piece &piece : pieces)
      all.push_back({row, piece.offset, piece.count});
  return all;
}

Piece Cutter::widen(Piece piece, int pieces) const {
  for (const int count : {pieces * length, static_cast<int>(std::bit_ceil<unsigned>(piece.count))})
    if (overlaps && piece.offset + count <= runUnits)
      return {piece.row, piece.offset, count};
  return piece;
}

std::vector<Piece> Cutter::findInputs(std::span<const Place> places) const {
  std::vector<Piece> inputs;
  int low = runUnits, high = 0;
  bool isOneRow = true;
  for (const Place place : places) {
    if (place.row < 0)
      continue;
    if (const Piece home = homeOf(place); std::ranges::find(inputs, home) == inputs.end())
      inputs.push_back(home);
    low = std::min(low, place.offset);
    high = std::max(high, place.offset);
    isOneRow &= place.row == inputs.front().row;
  }
  // Units that straddle a cut may still fit one unaligned load.
  if (inputs.size() > 1 && isOneRow && high - low < length)
    return {widen({inputs.front().row, low, high - low + 1})};
  return inputs;
}

Layout Cutter::findLayout(std::span<const Place> places, const std::vector<Piece> &inputs,
                          int vectorUnits) const {
  Layout layout(vectorUnits, anyUnit);
  for (size_t position = 0; position < places.size(); ++position) {
    const Place place = places[position];
    if (place.row < 0)
      continue;
    const auto input =
        inputs.size() == 1 ? inputs.begin() : std::ranges::find(inputs, homeOf(place));
    layout[position] =
        static_cast<int>(input - inputs.begin()) * vectorUnits + place.offset - input->offset;
  }
  return layout;
}

} // namespace mlir::reaxis::shuffle

#include "dialects/Shuffle/Network.h"

#include "runtime/core/kernel/target.h"

#include <algorithm>
#include <bit>
#include <map>

namespace mlir::reaxis::shuffle {

namespace {

/// The units of a tile on one side, numbered row after row by rising address.
struct Numbering {
  int runUnits = 0;
  int rowCount = 1;
  int first = 0;          ///< The number of the tile's first point.
  std::vector<int> steps; ///< What a step along each loop adds to it.
};

/// The gaps in a run have numbers too.
Numbering number(const core::Problem &problem, const core::Box &tile, const core::Footprint &shape,
                 core::Side side, int unitsPerElement) {
  const auto inUnits = [&](int64_t bytes) {
    return static_cast<int>(bytes / core::element_bytes(problem, side)) * unitsPerElement;
  };
  Numbering result{.runUnits = inUnits(shape.run_bytes), .steps = std::vector<int>(tile.size())};
  const auto add = [&](size_t loop, int weight) {
    const bool reversed = core::stride_bytes(problem.loops[loop], side).factor < 0;
    result.steps[loop] = reversed ? -weight : weight;
    result.first += reversed ? (tile[loop] - 1) * weight : 0;
  };
  for (const size_t loop : shape.run_loops)
    add(loop, inUnits(std::abs(core::stride_bytes(problem.loops[loop], side).factor)));
  for (const size_t loop : shape.row_loops) {
    add(loop, result.runUnits * result.rowCount);
    result.rowCount *= static_cast<int>(tile[loop]);
  }
  return result;
}

/// For each unit of the destination, the unit of the source that goes there.
std::vector<int> traceSources(const core::Box &tile, const Numbering &src, const Numbering &dst,
                              int unitsPerElement) {
  std::vector<std::pair<int, int>> moves;
  moves.reserve(static_cast<size_t>(dst.runUnits) * dst.rowCount);
  for (int part = 0; part < unitsPerElement; ++part)
    moves.emplace_back(src.first + part, dst.first + part);
  for (size_t loop = 0; loop < tile.size(); ++loop) {
    const size_t known = moves.size();
    for (int step = 1; step < tile[loop]; ++step)
      for (size_t move = 0; move < known; ++move)
        moves.emplace_back(moves[move].first + step * src.steps[loop],
                           moves[move].second + step * dst.steps[loop]);
  }
  std::vector<int> sources(moves.size());
  for (auto [from, to] : moves)
    sources[to] = from;
  return sources;
}

/// Cuts the runs of one side into cells, and each cell into lanes.
struct Cutter {
  int runUnits = 0;
  int cellUnits = 0;
  int laneUnits = 0;
  bool overlaps = true; ///< The last lane of a cell steps back, to be full, if it can.

  Piece pieceAt(int unit) const {
    const int position = unit % runUnits;
    const int cellBegin = position - position % cellUnits;
    const int cellEnd = std::min(cellBegin + cellUnits, runUnits);
    int begin = position - (position - cellBegin) % laneUnits;
    if (overlaps)
      begin = std::max(cellBegin, std::min(begin, cellEnd - laneUnits));
    return {unit / runUnits, begin, std::min(laneUnits, cellEnd - begin)};
  }

  /// A short piece as full lanes, or else as one access, if its run goes on that far.
  Piece widen(Piece piece, int lanes = 1) const {
    for (const int count :
         {lanes * laneUnits, static_cast<int>(std::bit_ceil<unsigned>(piece.count))})
      if (overlaps && piece.offset + count <= runUnits)
        return {piece.row, piece.offset, count};
    return piece;
  }
};

/// Destination pieces that draw on the same source pieces.
struct Group {
  std::vector<Piece> inputs;
  std::vector<Piece> outputs;
  std::vector<Layout> layouts; ///< Of each output.
};

/// The source pieces that hold `units`, in the order in which they are needed.
std::vector<Piece> findInputs(std::span<const int> units, const Cutter &src) {
  std::vector<Piece> inputs;
  for (int unit : units)
    if (const Piece piece = src.pieceAt(unit); std::ranges::find(inputs, piece) == inputs.end())
      inputs.push_back(piece);

  // Units that straddle a cut may still fit one unaligned load.
  const auto [low, high] = std::ranges::minmax(units);
  if (inputs.size() > 1 && high - low < src.laneUnits && low / src.runUnits == high / src.runUnits)
    return {src.widen({low / src.runUnits, low % src.runUnits, high - low + 1})};
  for (Piece &input : inputs)
    input = src.widen(input);
  return inputs;
}

Layout findLayout(std::span<const int> units, const std::vector<Piece> &inputs, const Cutter &src) {
  Layout layout(src.laneUnits, anyUnit);
  for (size_t position = 0; position < units.size(); ++position) {
    const Piece home = src.widen(src.pieceAt(units[position]));
    const int input = inputs.size() == 1 ? 0 : std::ranges::find(inputs, home) - inputs.begin();
    layout[position] =
        input * src.laneUnits + units[position] % src.runUnits - inputs[input].offset;
  }
  return layout;
}

std::vector<Group> formGroups(const std::vector<int> &sources, const Cutter &src,
                              const Cutter &dst) {
  std::vector<Group> groups;
  std::map<std::vector<Piece>, size_t> groupOfInputs;
  for (int next = 0; next < std::ssize(sources);) {
    const Piece output = dst.pieceAt(next);
    const int first = output.row * dst.runUnits + output.offset;
    const auto units = std::span(sources).subspan(first, output.count);
    next = first + output.count;

    std::vector<Piece> inputs = findInputs(units, src);
    std::vector<Piece> key = inputs;
    std::ranges::sort(key);
    const auto [found, isNew] = groupOfInputs.try_emplace(std::move(key), groups.size());
    Group &group = isNew ? groups.emplace_back(Group{std::move(inputs)}) : groups[found->second];
    group.outputs.push_back(output);
    group.layouts.push_back(findLayout(units, group.inputs, src));
  }
  return groups;
}

/// How many of the `available` items from the front go into one vector, given which may follow
/// which.
template <typename MayFollow>
int countLanes(size_t available, int maxLanes, MayFollow mayFollow) {
  unsigned lanes = 1;
  while (lanes < std::min<size_t>(available, maxLanes) && mayFollow(lanes))
    ++lanes;
  return static_cast<int>(std::bit_floor(lanes));
}

using PlacedLanes = std::map<Piece, OutputLane>;
using PlacedLane = std::pair<Piece, OutputLane>;

/// Adds packs for `groups`, which all follow the network's last sequence.
void pack(Network &network, std::span<const Group *const> groups, int maxLanes,
          PlacedLanes &placed) {
  const bool onlyMoves = network.sequences.back().shuffles.empty();
  while (!groups.empty()) {
    // With no shuffles to share, lanes are worth joining only to share a store.
    const int lanes = countLanes(groups.size(), maxLanes, [&](size_t next) {
      return !onlyMoves || areConsecutive({groups[next - 1]->outputs[0], groups[next]->outputs[0]},
                                          network.unitsPerLane());
    });
    Pack pack{static_cast<int>(network.sequences.size()) - 1,
              std::vector<std::vector<Piece>>(groups.front()->inputs.size())};
    for (int lane = 0; lane < lanes; ++lane) {
      const Group &group = *groups[lane];
      for (size_t input = 0; input < group.inputs.size(); ++input)
        pack.inputs[input].push_back(group.inputs[input]);
      for (int output = 0; output < std::ssize(group.outputs); ++output)
        placed[group.outputs[output]] = {static_cast<int>(network.packs.size()), output, lane};
    }
    network.packs.push_back(std::move(pack));
    groups = groups.subspan(lanes);
  }
}

/// Whether one permute across lanes closes up `next`, a short piece, to the one before.
bool closesUp(const PlacedLane &before, const PlacedLane &next, int unitBytes) {
  constexpr int movedBytes = 4;
  return before.first.precedes(next.first) && before.first.count == next.first.count &&
         next.first.count * unitBytes % movedBytes == 0 && before.second.pack == next.second.pack &&
         before.second.output == next.second.output;
}

void joinStores(Network &network, const PlacedLanes &placed, const Cutter &dst, int maxLanes) {
  const std::vector<PlacedLane> all(placed.begin(), placed.end());
  for (auto rest = std::span(all); !rest.empty();) {
    const Piece &first = rest.front().first;
    const int lanes = countLanes(rest.size(), maxLanes, [&](size_t next) {
      return areConsecutive({rest[next - 1].first, rest[next].first}, dst.laneUnits) ||
             closesUp(rest[next - 1], rest[next], network.unitBytes);
    });
    Store &store = network.stores.emplace_back(
        Store{dst.widen({first.row, first.offset, first.count * lanes}, lanes), first.count});
    for (const auto &[piece, lane] : rest.first(lanes))
      store.lanes.push_back(lane);
    rest = rest.subspan(lanes);
  }
}

/// The sizes of cell worth trying on one side: the whole run and, if lanes would cut through its
/// innermost loop, cells that keep that loop whole. Those waste part of each lane, but make a
/// 3-byte pixel or a 6 by 7 matrix as regular as a power of two.
std::vector<int> listCells(const core::Footprint &shape, const Numbering &units, int laneUnits) {
  const int runUnits = units.runUnits;
  std::vector<int> cells = {runUnits};
  if (shape.run_loops.size() < 2)
    return cells;
  const int inner = std::abs(units.steps[shape.run_loops[1]]);
  if (inner % laneUnits == 0 || laneUnits % inner == 0)
    return cells;
  cells.push_back(inner);
  if (const int most = inner * std::bit_floor<unsigned>(laneUnits / inner);
      inner < most && most < runUnits)
    cells.push_back(most);
  return cells;
}

// A Schedule names a tile and not its network, so the choice of one follows fixed rules, and not
// the planner's model of a machine.

/// No L1 that matters has fewer ways, or larger ones.
constexpr int64_t l1Ways = 8, l1WayBytes = 4096;

/// Cores issue about two loads, two shuffles and one vector store at a time.
double weight(const Network &network) {
  const NetworkCost count = countInstructions(network);
  return 0.4 * count.loads + 0.5 * count.shuffles + 0.9 * count.stores;
}

/// Adds a network for each way to cut the runs of `empty`.
void addNetworks(std::vector<Network> &networks, const Network &empty, const core::Problem &problem,
                 const core::Box &tile, NetworkOptions options) {
  const int unitsPerElement = static_cast<int>(problem.src_element_bytes) / empty.unitBytes;
  const Numbering src = number(problem, tile, empty.src, core::Side::src, unitsPerElement);
  const Numbering dst = number(problem, tile, empty.dst, core::Side::dst, unitsPerElement);
  const std::vector<int> sources = traceSources(tile, src, dst, unitsPerElement);

  const int vectorLanes = options.vectorBytes / laneBytes;
  // A narrowing cast needs several vectors of the source to fill one store.
  const int narrowing = static_cast<int>(
      std::max<int64_t>(1, problem.src_element_bytes / problem.dst_element_bytes()));

  const auto build = [&](int srcCell, int dstCell) {
    Network network = empty;
    const Cutter srcCutter{src.runUnits, srcCell, empty.unitsPerLane()};
    const Cutter dstCutter{dst.runUnits, dstCell, empty.unitsPerLane(), !options.exactStores};
    std::vector<Group> groups = formGroups(sources, srcCutter, dstCutter);
    if (network.followsSource)
      std::ranges::sort(groups, {}, [](const Group &group) {
        return std::pair(std::ranges::min(group.inputs), group.outputs.front());
      });
    std::map<std::vector<Layout>, std::vector<const Group *>> patterns;
    for (const Group &group : groups)
      patterns[group.layouts].push_back(&group);

    PlacedLanes placed;
    for (const auto &[layouts, members] : patterns) {
      network.sequences.push_back(
          synthesise(layouts, std::ssize(members.front()->inputs), network.unitBytes));
      pack(network, members, vectorLanes, placed);
    }
    joinStores(network, placed, dstCutter, vectorLanes * narrowing);
    return network;
  };

  for (int srcCell : listCells(empty.src, src, empty.unitsPerLane()))
    for (int dstCell : listCells(empty.dst, dst, empty.unitsPerLane()))
      if (!options.wholeStores || dstCell == dst.runUnits)
        networks.push_back(build(srcCell, dstCell));
}

} // namespace

bool areConsecutive(const std::vector<Piece> &pieces, int unitsPerLane) {
  for (size_t next = 1; next < pieces.size(); ++next)
    if (!pieces[next - 1].precedes(pieces[next]) || pieces[next - 1].count != unitsPerLane ||
        pieces[next].count != unitsPerLane)
      return false;
  return true;
}

Network buildNetwork(const core::Problem &problem, const core::Box &tile, NetworkOptions options) {
  using enum core::Side;
  Network empty{.unitBytes = static_cast<int>(std::min<int64_t>(problem.src_element_bytes, 8)),
                .src = core::vector_footprint(problem, tile, src),
                .dst = core::footprint(problem, tile, dst),
                .followsSource = core::rows_per_set(problem, tile, src, l1WayBytes) > l1Ways};
  std::vector<Network> networks;
  addNetworks(networks, empty, problem, tile, options);
  // Across wide gaps, a load for each element can be cheaper.
  if (const core::Footprint exact = core::footprint(problem, tile, src); exact != empty.src) {
    empty.src = exact;
    addNetworks(networks, empty, problem, tile, options);
  }
  return std::move(*std::ranges::min_element(
      networks, {}, [](const Network &network) { return weight(network); }));
}

} // namespace mlir::reaxis::shuffle

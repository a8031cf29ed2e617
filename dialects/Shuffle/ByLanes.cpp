// Networks whose shuffles stay within 128-bit lanes.
//
//  1. Group the destination's pieces by the set of source pieces that they draw on.
//  2. Find a Sequence for each distinct pattern among the groups.
//  3. Pack groups of one pattern into the lanes of full vectors.
//  4. Join pieces that are neighbours in the destination into full stores.

#include "dialects/Shuffle/Routes.h"

#include <algorithm>
#include <bit>
#include <map>

namespace mlir::reaxis::shuffle {

namespace {

/// Destination pieces that draw on the same source pieces.
struct Group {
  std::vector<Piece> inputs;
  std::vector<Piece> outputs;
  std::vector<Layout> layouts; ///< Of each output.
};

std::vector<Group> formGroups(const Routes &routes, const Cutter &src, const Cutter &dst) {
  std::vector<Group> groups;
  std::map<std::vector<Piece>, size_t> groupOfInputs;
  for (const Piece &output : dst.listPieces()) {
    const std::span<const Place> places = routes.sourcesOf(output);
    std::vector<Piece> inputs = src.findInputs(places);
    std::vector<Piece> key = inputs;
    std::ranges::sort(key);
    const auto [found, isNew] = groupOfInputs.try_emplace(std::move(key), groups.size());
    Group &group = isNew ? groups.emplace_back(Group{std::move(inputs)}) : groups[found->second];
    group.outputs.push_back(output);
    group.layouts.push_back(src.findLayout(places, group.inputs, src.length));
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
                                          network.valueUnits());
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
      return areConsecutive({rest[next - 1].first, rest[next].first}, dst.length) ||
             closesUp(rest[next - 1], rest[next], network.unitBytes);
    });
    Store &store = network.stores.emplace_back(
        Store{dst.widen({first.row, first.offset, first.count * lanes}, lanes), first.count});
    for (const auto &[piece, lane] : rest.first(lanes))
      store.lanes.push_back(lane);
    rest = rest.subspan(lanes);
  }
}

} // namespace

void connectByLanes(Network &network, const Routes &routes, const Cutter &src, const Cutter &dst) {
  std::vector<Group> groups = formGroups(routes, src, dst);
  if (network.followsSource)
    std::ranges::sort(groups, {}, [](const Group &group) {
      return std::pair(std::ranges::min(group.inputs), group.outputs.front());
    });
  std::map<std::vector<Layout>, std::vector<const Group *>> patterns;
  for (const Group &group : groups)
    patterns[group.layouts].push_back(&group);

  const int vectorLanes = network.isa.vectorBytes / laneBytes;
  PlacedLanes placed;
  for (const auto &[layouts, members] : patterns) {
    network.sequences.push_back(synthesiseInLane(layouts, std::ssize(members.front()->inputs),
                                                 network.unitBytes, network.isa));
    pack(network, members, vectorLanes, placed);
  }
  // Where a cast narrows them afterwards, it takes several vectors to fill one store.
  joinStores(network, placed, dst,
             vectorLanes * std::max(1, network.unitBytes / network.dstUnitBytes));
}

} // namespace mlir::reaxis::shuffle

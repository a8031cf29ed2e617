// Merges the inputs in pairs, then pairs of those, and so on.
//
// At every point a group of inputs holds its share of each output in one value. Merging two groups
// brings the two shares of an output together, and one shuffle does that for as many outputs as fit
// in a vector:
//
//     a0 a1 a2 a3 a4 a5       a0 b0 a1 b1 a2 b2       a0 b0 c0 a1 b1 c1
//     b0 b1 b2 b3 b4 b5  ->   a3 b3 a4 b4 a5 b5  ->   a2 b2 c2 a3 b3 c3    and so on
//     c0 c1 c2 c3 c4 c5       c0 c1 c2 c3 c4 c5
//
// For a transpose that is the butterfly, but it needs no power of two and no regular pattern.

#include "dialects/Shuffle/Sequence.h"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

namespace mlir::reaxis::shuffle {

namespace {

constexpr int mostUnits = 64;

/// Where the units of a share go in the value that holds it.
enum class Placement {
  packed,  ///< One after another, which needs the fewest values.
  arrived, ///< Where their output wants them, so that later merges are blends.
  unmoved, ///< Where they are, so that this merge is a blend.
};

/// One unit on its way to an output.
struct Unit {
  int rank;   ///< Of its output.
  int target; ///< Its position there.
  int value;  ///< That holds it now.
  int position;
};

using Share = std::span<Unit>;
using Positions = std::array<int, mostUnits>;

struct MergeGroup {
  std::vector<Unit> units; ///< By rank.
  std::bitset<mostMergedOutputs> ranks;
  int loadedLength = 0; ///< If its only value comes straight from memory: how much of that does.
};

class Merger {
public:
  Merger(const std::vector<Layout> &outputs, std::span<const int> inputLengths, int unitBytes,
         Placement placement)
      : length(static_cast<int>(outputs.front().size())), unitBytes(unitBytes),
        placement(placement), order(outputs.size()), needed(outputs.size()),
        groups(inputLengths.size()) {
    sequence.inputCount = static_cast<int>(inputLengths.size());
    sequence.outputs.resize(outputs.size());
    // In the order of the source, neighbours draw on the same values.
    std::vector<unsigned> lowest;
    lowest.reserve(outputs.size());
    for (const Layout &output : outputs)
      lowest.push_back(std::ranges::min(output, {}, [](int unit) { return unsigned(unit); }));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int output) { return std::pair(lowest[output], output); });

    for (int rank = 0; rank < std::ssize(order); ++rank) {
      for (int target = 0; target < length; ++target) {
        if (const int unit = outputs[order[rank]][target]; unit != anyUnit) {
          groups[unit / length].units.push_back({rank, target, unit / length, unit % length});
          ++needed[rank];
        }
      }
    }
    for (size_t input = 0; input < groups.size(); ++input) {
      groups[input].loadedLength = inputLengths[input];
      route(groups[input]);
    }
  }

  Sequence build() {
    while (std::erase_if(groups, [](const MergeGroup &group) { return group.units.empty(); }),
           !groups.empty()) {
      std::vector<bool> isMerged(groups.size());
      for (size_t left = 0; left < groups.size(); ++left) {
        size_t partner = left, mostShared = 0;
        for (size_t right = left + 1; right < groups.size() && !isMerged[left]; ++right) {
          const size_t shared = (groups[left].ranks & groups[right].ranks).count();
          if (!isMerged[right] && shared > mostShared)
            std::tie(partner, mostShared) = std::pair(right, shared);
        }
        if (partner != left) {
          merge(groups[left], std::exchange(groups[partner], {}));
          isMerged[partner] = true;
        }
      }
    }
    return std::move(sequence);
  }

private:
  int addShuffle(int left, int right) {
    sequence.shuffles.push_back({left, right, std::vector(length, anyUnit)});
    return sequence.inputCount + static_cast<int>(sequence.shuffles.size()) - 1;
  }

  Shuffle &shuffleOf(int value) { return sequence.shuffles[value - sequence.inputCount]; }

  void move(Unit &unit, int value, int position) {
    Shuffle &shuffle = shuffleOf(value);
    shuffle.mask[position] = (unit.value == shuffle.left ? 0 : length) + unit.position;
    unit.value = value;
    unit.position = position;
  }

  void merge(MergeGroup &left, MergeGroup right) {
    // Short inputs go side by side, which a load can do.
    const int slot = static_cast<int>(std::bit_ceil<unsigned>(
        std::max({left.loadedLength, right.loadedLength, laneBytes / unitBytes})));
    const bool joins = left.loadedLength > 0 && right.loadedLength > 0 && 2 * slot <= length;
    left.loadedLength = joins ? 2 * slot : 0;
    if (joins) {
      const int value = addShuffle(left.units.front().value, right.units.front().value);
      std::vector<int> &mask = shuffleOf(value).mask;
      std::iota(mask.begin(), mask.begin() + slot, 0);
      std::iota(mask.begin() + slot, mask.begin() + slot + slot, length);
      for (Unit &unit : left.units)
        unit.value = value;
      for (Unit &unit : right.units)
        unit = {unit.rank, unit.target, value, unit.position + slot};
    }
    std::vector<Unit> both(left.units.size() + right.units.size());
    std::ranges::merge(left.units, right.units, both.begin(), {}, &Unit::rank, &Unit::rank);
    left.units = std::move(both);
    route(left);
  }

  /// Brings each share of `group` into one value, and drops those that are whole outputs.
  void route(MergeGroup &group) {
    std::map<std::pair<int, int>, int> open;
    group.ranks.reset();
    for (auto rest = Share(group.units); !rest.empty();) {
      const int rank = rest.front().rank;
      const Share share(rest.begin(),
                        std::ranges::find_if(rest, [&](auto &unit) { return unit.rank != rank; }));
      rest = rest.subspan(share.size());
      const std::pair operands(share.front().value, share.back().value);
      if (std::ssize(share) == needed[rank]) {
        finish(share);
        continue;
      }
      group.ranks.set(rank);
      if (operands.first == operands.second)
        continue;
      if (const auto found = open.find(operands); found == open.end() || !add(share, found->second))
        add(share, open[operands] = addShuffle(operands.first, operands.second));
    }
    std::erase_if(group.units, [&](const Unit &unit) { return !group.ranks[unit.rank]; });
  }

  void finish(Share share) {
    int value = share.front().value;
    if (std::ranges::any_of(share, [&](Unit &unit) {
          return unit.value != value || unit.position != unit.target;
        })) {
      value = addShuffle(value, share.back().value);
      for (Unit &unit : share)
        move(unit, value, unit.target);
    }
    sequence.outputs[order[share.front().rank]] = value;
  }

  /// Has the shuffle that makes `value` take `share` too, if there is room. An empty one has.
  bool add(Share share, int value) {
    const std::vector<int> &mask = shuffleOf(value).mask;
    Positions positions{};
    std::bitset<mostUnits> taken;
    for (size_t index = 0; index < share.size(); ++index) {
      const Unit &unit = share[index];
      taken.set(positions[index] = placement == Placement::arrived ? unit.target : unit.position);
    }
    if (placement == Placement::packed || taken.count() < share.size()) {
      const auto last = std::ranges::find_if(mask.rbegin(), mask.rend(),
                                             [](int pick) { return pick != anyUnit; });
      positions = pack(share, static_cast<int>(mask.rend() - last));
    }
    for (const int position : std::span(positions).first(share.size()))
      if (position >= length || mask[position] != anyUnit)
        return false;
    for (size_t index = 0; index < share.size(); ++index)
      move(share[index], value, positions[index]);
    return true;
  }

  /// From `start` on. Units of 4 bytes are the cheapest to permute, so where it wastes little, a
  /// share starts on one, and takes along those that it lies in.
  Positions pack(Share share, int start) const {
    const int grain = std::max(1, 4 / unitBytes);
    const int count = static_cast<int>(share.size());
    const auto roundUp = [&](int units) { return (units + grain - 1) / grain * grain; };
    const auto isThrifty = [&](int units) { return units <= length && 3 * units <= 4 * count; };

    Positions positions{};
    std::array<int, 2 * size_t{mostUnits}> placeOfGrain{};
    int end = 0;
    for (int index = 0; index < count; ++index) {
      const Unit &unit = share[index];
      int &place =
          placeOfGrain[(unit.value == share.front().value ? 0 : mostUnits) + unit.position / grain];
      if (place == 0)
        place = end += grain;
      positions[index] = roundUp(start) + place - grain + unit.position % grain;
    }
    // A source that repeats an element has one unit twice in a share.
    std::bitset<2 * size_t{mostUnits}> taken;
    for (int index = 0; index < count && isThrifty(end); ++index)
      taken.set(positions[index]);
    if (taken.count() < share.size())
      std::iota(positions.begin(), positions.end(),
                isThrifty(roundUp(count)) ? roundUp(start) : start);
    return positions;
  }

  int length;
  int unitBytes;
  Placement placement;
  std::vector<int> order;  ///< The output of each rank.
  std::vector<int> needed; ///< How many units each has.
  std::vector<MergeGroup> groups;
  Sequence sequence;
};

/// Puts the shuffles in the order in which the outputs need them. Those with the same operands go
/// together, which ends the life of those.
Sequence reorder(Sequence from) {
  Sequence to{.inputCount = from.inputCount};
  std::vector<int> renamed(from.inputCount + from.shuffles.size(), -1);
  std::iota(renamed.begin(), renamed.begin() + from.inputCount, 0);
  const auto visit = [&](const auto &self, int value) -> int {
    if (renamed[value] >= 0)
      return renamed[value];
    const int left = from.shuffles[value - from.inputCount].left;
    const int right = from.shuffles[value - from.inputCount].right;
    const int newLeft = self(self, left), newRight = self(self, right);
    for (size_t index = 0; index < from.shuffles.size(); ++index) {
      if (Shuffle &sibling = from.shuffles[index]; sibling.left == left && sibling.right == right) {
        renamed[from.inputCount + index] = to.inputCount + static_cast<int>(to.shuffles.size());
        to.shuffles.push_back({newLeft, newRight, std::move(sibling.mask)});
      }
    }
    return renamed[value];
  };
  for (const int output : from.outputs)
    to.outputs.push_back(visit(visit, output));
  to.price = from.price;
  return to;
}

} // namespace

Sequence synthesiseByMerging(const std::vector<Layout> &outputs, std::span<const int> inputLengths,
                             int unitBytes, const Isa &isa) {
  std::optional<Sequence> best;
  for (const Placement placement : {Placement::packed, Placement::arrived, Placement::unmoved}) {
    Sequence sequence = Merger(outputs, inputLengths, unitBytes, placement).build();
    for (const Shuffle &shuffle : sequence.shuffles)
      sequence.price += isa.priceShuffle(shuffle.mask, unitBytes);
    if (!best || sequence.price < best->price)
      best = std::move(sequence);
    // Placements differ only in shuffles that make no output.
    if (best->shuffles.size() <= outputs.size())
      break;
  }
  return reorder(std::move(*best));
}

} // namespace mlir::reaxis::shuffle

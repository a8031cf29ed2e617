#include "dialects/Shuffle/Isa.h"

#include <algorithm>
#include <bit>

namespace mlir::reaxis::shuffle {

namespace {

/// For a shuffle that LLVM would have to take apart.
constexpr double prohibitive = 16;

class Mask {
public:
  Mask(std::span<const int> picks, int unitBytes)
      : picks(picks), units(static_cast<int>(picks.size())), unitBytes(unitBytes) {}

  bool takesOnly(int operand) const {
    return matches([&](int, int pick) { return operandOf(pick) == operand; });
  }
  bool takesOne() const { return takesOnly(0) || takesOnly(1); }

  /// How many operands have units that change position.
  int countMoved() const {
    const auto moves = [&](int operand) {
      return !matches([&](int position, int pick) {
        return operandOf(pick) != operand || pick == operand * units + position;
      });
    };
    return int{moves(0)} + int{moves(1)};
  }

  bool staysInLanes() const {
    const int lane = laneBytes / unitBytes;
    return matches([&](int position, int pick) { return pick % units / lane == position / lane; });
  }

  /// Whether units move only together, in aligned grains of `bytes`.
  bool hasGrain(int bytes) const {
    const int grain = bytes / unitBytes;
    int lastPosition = -grain, lastShift = 0;
    return grain <= 1 || matches([&](int position, int pick) {
             const int shift = pick - position;
             const bool agrees = position / grain != lastPosition / grain || shift == lastShift;
             lastPosition = position;
             lastShift = shift;
             return agrees && shift % grain == 0;
           });
  }

  bool takesHalfFromEach() const {
    return matches([&](int position, int pick) { return operandOf(pick) == 2 * position / units; });
  }

  /// Whether it interleaves the low or the high halves of its operands, in groups of any size.
  bool isInterleave() const {
    for (int group = 1; group < units; group *= 2)
      for (int half : {0, units / 2})
        if (matches([&](int position, int pick) {
              const int slot = position / group;
              return pick == slot % 2 * units + half + slot / 2 * group + position % group;
            }))
          return true;
    return false;
  }

  /// Whether it puts the first lanes of its right operand behind as many of its left.
  bool isConcatenation() const {
    for (int length = laneBytes / unitBytes; 2 * length <= units; length *= 2)
      if (matches([&](int position, int pick) {
            return pick == (position < length ? position : units + position - length);
          }))
        return true;
    return false;
  }

  /// Whether it takes every `count`th unit.
  bool takesChannel(int count) const {
    return picks[0] < count &&
           matches([&](int position, int pick) { return pick == picks[0] + position * count; });
  }

  /// Whether it takes a unit from each of `count` runs in turn.
  bool joinsChannels(int count) const {
    return matches(
        [&](int position, int pick) { return pick == picks[position % count] + position / count; });
  }

private:
  int operandOf(int pick) const { return pick >= units ? 1 : 0; }

  /// Whether `expected(position, pick)` holds wherever the mask asks for anything.
  template <typename Expected>
  bool matches(Expected expected) const {
    for (int position = 0; position < units; ++position)
      if (picks[position] != anyUnit && !expected(position, picks[position]))
        return false;
    return true;
  }

  std::span<const int> picks;
  int units;
  int unitBytes;
};

double priceInLane(const Mask &mask, int unitBytes, Isa::Kind kind) {
  if (mask.takesOne() || (unitBytes >= 4 && mask.takesHalfFromEach()) || mask.isInterleave())
    return 1;
  // A lookup in a table of two vectors, or a blend after a permute of each operand that needs one.
  return std::min(1 + mask.countMoved(), kind == Isa::Kind::neon ? 2 : 3);
}

double priceOnAvx2(const Mask &mask) {
  const double blend = mask.takesOne() ? 0 : mask.hasGrain(4) ? 0.7 : 1;
  return blend + mask.countMoved() * (mask.staysInLanes() ? 1 : mask.hasGrain(4) ? 2 : 5);
}

double priceOnAvx512(const Mask &mask, bool permutesBytes) {
  if (mask.countMoved() == 0 || mask.isConcatenation())
    return 1;
  if (mask.hasGrain(4) || (mask.takesOne() && (permutesBytes || mask.staysInLanes())))
    return 2;
  return permutesBytes || mask.hasGrain(2) ? 3.5 : prohibitive;
}

/// Several vectors stand for one here, and LLVM folds the shuffle into LD2 to LD4, or ST2 to ST4.
double priceOnNeon(const Mask &mask, int vectors) {
  return mask.takesChannel(vectors)    ? 0.7
         : mask.joinsChannels(vectors) ? 0.7 * vectors
         : mask.isConcatenation()      ? 0
                                       : prohibitive;
}

Isa::Kind kindOf(const core::Target &target, int64_t vectorBytes) {
  using enum Isa::Kind;
  if (vectorBytes > target.vector_bytes())
    return sse;
  if (target.masks_accesses())
    return target.has(core::feature("avx512vbmi")) ? avx512Vbmi : avx512;
  return target.is_aarch64() ? neon : vectorBytes > laneBytes ? avx2 : sse;
}

} // namespace

Isa::Isa(const core::Target &target, int64_t vectorBytes)
    : kind(kindOf(target, vectorBytes)), vectorBytes(static_cast<int>(vectorBytes)) {}

bool Isa::needsMask(int64_t bytes) const {
  const auto rest = static_cast<uint64_t>(bytes % vectorBytes);
  return hasMasks() && rest > 8 && !std::has_single_bit(rest);
}

int Isa::countAccesses(int64_t bytes) const {
  return static_cast<int>(bytes / vectorBytes) +
         (needsMask(bytes) ? 1 : std::popcount(static_cast<uint64_t>(bytes % vectorBytes)));
}

double Isa::priceShuffle(std::span<const int> picks, int unitBytes) const {
  const Mask mask(picks, unitBytes);
  const int lanes = static_cast<int>(picks.size()) * unitBytes / laneBytes;
  if (lanes == 1)
    return priceInLane(mask, unitBytes, kind);
  if (hasMasks())
    return priceOnAvx512(mask, kind == Kind::avx512Vbmi);
  return kind == Kind::neon ? priceOnNeon(mask, lanes) : priceOnAvx2(mask);
}

} // namespace mlir::reaxis::shuffle

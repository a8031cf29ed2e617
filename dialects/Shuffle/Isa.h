// What a vector unit can do in one instruction, as far as that shapes a network.
//
// A Schedule names a tile and not its network, so the choice of one follows these fixed prices, and
// not the planner's model of a machine.

#pragma once

#include "runtime/core/kernel/target.h"

#include <span>

namespace mlir::reaxis {
namespace core = ::reaxis::core;
} // namespace mlir::reaxis

namespace mlir::reaxis::shuffle {

/// Every ISA shuffles cheaply within this many bytes.
inline constexpr int laneBytes = 16;

/// In a mask, a position that may get anything.
inline constexpr int anyUnit = -1;

struct Isa {
  enum class Kind {
    sse,
    avx2,       ///< Permutes the 4-byte units of one vector across its lanes.
    avx512,     ///< Permutes the 2-byte units of two vectors, and masks any access.
    avx512Vbmi, ///< The same with bytes.
    neon,       ///< Looks bytes up in a table, and interleaves up to four vectors in an access.
  };

  /// With vectors of at most `vectorBytes`. LLVM splits those that the target lacks.
  Isa(const core::Target &target, int64_t vectorBytes);

  bool hasMasks() const { return kind == Kind::avx512 || kind == Kind::avx512Vbmi; }
  /// Whether an access of `bytes` is better made with a mask than in parts.
  bool needsMask(int64_t bytes) const;
  /// Without masks an access of 12 bytes, say, is one of 8 and one of 4.
  int countAccesses(int64_t bytes) const;

  /// Of picking `mask` from two vectors of its length, where an interleave of two lanes costs 1.
  double priceShuffle(std::span<const int> mask, int unitBytes) const;
  /// Of the simplest shuffle of so many bytes. Most cores have half as many units for the widest.
  static double priceWidth(int64_t bytes) { return bytes >= 64 ? 2 : 1; }

  Kind kind = Kind::sse;
  int vectorBytes;
};

} // namespace mlir::reaxis::shuffle

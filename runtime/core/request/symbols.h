// The `?` extents of a Request: those that a call gives, and then those that follow from them.

#pragma once

#include "runtime/core/support/formula.h"

#include <array>
#include <string_view>

namespace reaxis::core {

using SymbolValues = std::array<int64_t, max_symbols>;

class Symbols {
public:
  explicit Symbols(int given_count = 0) : given_count_(given_count) {}

  int given_count() const { return given_count_; }
  int count() const { return given_count_ + static_cast<int>(derived_.size()); }
  /// Whether a call's extents need no work and no check.
  bool are_plain() const { return derived_.empty() && demands_.empty(); }
  /// What each symbol after the given ones stands for.
  const std::vector<Formula> &derived() const { return derived_; }

  /// `extent` itself if a Size can say it, or else a symbol that stands for it.
  Size name(const Formula &extent);

  struct Demand {
    Formula slack; ///< It is met if this is not negative.
    /// For the message, which puts the value of `extent` between two texts.
    std::string before;
    Size extent;
    std::string after;
    bool operator==(const Demand &) const = default;
  };
  /// Throws now if it cannot be met, and otherwise at any call that does not meet it.
  void demand(Demand demand);
  const std::vector<Demand> &demands() const { return demands_; }

  /// Sets the derived ones of `values` from the given ones. It allocates only to throw.
  void derive(std::span<int64_t> values) const;
  /// The same in `storage`, which it needs only if there are any.
  std::span<const int64_t> evaluate(std::span<const int64_t> given, SymbolValues &storage) const;
  /// Adds to the mask `known` each symbol from which a known one differs by a constant.
  uint64_t solve_backwards(std::span<int64_t> values, uint64_t known) const;

  bool operator==(const Symbols &) const = default;

private:
  struct Shift {
    int from, to;
    int64_t by;
    bool operator==(const Shift &) const = default;
  };

  int given_count_;
  std::vector<Formula> derived_;
  std::vector<Shift> shifts_;
  std::vector<Demand> demands_;
};

/// Throws if one is negative.
void check_extents(std::span<const int64_t> extents);

/// Not negative exactly if they are equal.
inline Formula equality(const Formula &left, const Formula &right) {
  return min(left - right, right - left);
}

} // namespace reaxis::core

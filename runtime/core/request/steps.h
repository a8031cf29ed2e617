// The operations of a Request. docs/requests.md says what each gives.

#pragma once

#include "runtime/core/kernel/encoding.h"
#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/support/size.h"

#include <array>
#include <complex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace reaxis::core {

using Shape = std::vector<Size>;

/// Output axis `i` is input axis `axes[i]`.
struct Permute {
  std::vector<int64_t> axes;
  bool operator==(const Permute &) const = default;
};
struct Flip {
  std::vector<int64_t> axes;
  bool operator==(const Flip &) const = default;
};
/// An extent of -1 is inferred. Several of them stand, in order, for the axes that hold symbols.
struct Reshape {
  Shape shape;
  bool operator==(const Reshape &) const = default;
};

/// Once checked, it has one item for each axis and no ellipsis.
struct Slice {
  struct Item {
    enum class Kind {
      range,
      index, ///< `start` alone, which drops the axis.
      ellipsis,
      centre, ///< The middle, as long as the result's axis. It only undoes a pad of a `?` axis.
    };

    Kind kind = Kind::range;
    std::optional<int64_t> start, stop;
    int64_t step = 1;
    bool operator==(const Item &) const = default;
  };

  std::vector<Item> items;
  bool operator==(const Slice &) const = default;
};

struct Pad {
  enum class Mode { constant, edge, reflect, wrap };
  /// Before and after each axis.
  using Widths = std::vector<std::array<int64_t, 2>>;
  struct ToMultiple {
    int64_t multiple, axis;
    bool operator==(const ToMultiple &) const = default;
  };
  /// An extent of -1 leaves its axis alone.
  struct ToShape {
    std::vector<int64_t> extents;
    bool centres = false;
    bool operator==(const ToShape &) const = default;
  };

  std::variant<Widths, ToMultiple, ToShape> amount;
  Mode mode = Mode::constant;
  Number value = 0;
  bool operator==(const Pad &other) const {
    return amount == other.amount && mode == other.mode &&
           (value == other.value || (std::isnan(value) && std::isnan(other.value)));
  }
};

struct Roll {
  std::vector<int64_t> shifts, axes;
  bool operator==(const Roll &) const = default;
};
/// An extent of -1 is that of the axis.
struct Broadcast {
  Shape shape;
  bool operator==(const Broadcast &) const = default;
};
struct Repeat {
  int64_t count, axis;
  bool operator==(const Repeat &) const = default;
};
struct Bitcast {
  ElementType to;
  bool operator==(const Bitcast &) const = default;
};
/// Zeros of `shape`, with the input where `slice` would take it from.
struct Unslice {
  Shape shape;
  Slice slice;
  bool operator==(const Unslice &) const = default;
};

struct Cast {
  ElementType to;
  bool operator==(const Cast &) const = default;
};
/// By one factor for the whole tensor.
struct Scale {
  std::complex<double> factor;
  bool operator==(const Scale &) const = default;
};
struct Conjugate {
  bool operator==(const Conjugate &) const = default;
};

/// One real number for each index of `axes`, in row-major order, and so with none just one.
struct Values {
  std::vector<double> list;
  std::string name; ///< Of the operand that each call gives in place of the list, or empty.
  std::vector<int64_t> axes;

  bool is_scalar() const { return name.empty() && axes.empty(); }
  bool operator==(const Values &) const = default;
};
struct Combine {
  enum class Op { scale, divide, offset, subtract };

  Op op;
  Values values;
  bool operator==(const Combine &) const = default;
};
constexpr ElementOp::Kind kind_of(Combine::Op op) {
  using enum ElementOp::Kind;
  return std::array{scale, divide, add, subtract}[size_t(op)];
}
struct Clip {
  Values low, high;
  bool operator==(const Clip &) const = default;
};
struct Round {
  bool operator==(const Round &) const = default;
};

/// Drops these axes.
struct Sum {
  std::vector<int64_t> axes;
  bool operator==(const Sum &) const = default;
};
/// Adds each element of the borders to the one that `pad` would have copied there.
struct Unpad {
  Pad pad;
  bool operator==(const Unpad &) const = default;
};

/// Puts each element somewhere else, once. A chain of these is one loop nest.
using Rearrangement = std::variant<Permute, Flip, Reshape>;
/// Cuts a tensor into pieces, and may drop, repeat or add some.
using Cut = std::variant<Slice, Pad, Roll, Broadcast, Repeat, Bitcast, Unslice>;
/// Changes where elements lie, and none of their bits.
using Movement = std::variant<Rearrangement, Cut>;
/// Changes each element by itself.
using Arithmetic = std::variant<Cast, Scale, Conjugate, Combine, Clip, Round>;
/// Adds elements to one another, as the gradient of what repeats them.
using Summation = std::variant<Sum, Unpad>;
/// Code that tells kinds apart does so by `match`, with no case for "any other", so that the
/// compiler points to each place that a new kind needs.
using Step = std::variant<Movement, Arithmetic, Summation>;

inline bool is_arithmetic(const Step &step) { return std::holds_alternative<Arithmetic>(step); }
inline bool is_movement(const Step &step) { return std::holds_alternative<Movement>(step); }

/// Null unless `held`, or a variant within it, holds a `Kind`.
template <typename Kind, typename Held>
const Kind *as(const Held &held) {
  if constexpr (std::is_same_v<Held, Kind>)
    return &held;
  else if constexpr (requires { held.valueless_by_exception(); })
    return std::visit([](const auto &inner) { return as<Kind>(inner); }, held);
  else
    return nullptr;
}

std::string to_string(const Step &step);
/// As request text spells it.
std::string name_of(const Step &step);

} // namespace reaxis::core

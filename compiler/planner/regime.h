// Sorts Problems into kinds for which the same Styles are fast.

#pragma once

#include "runtime/core/kernel/footprint.h"
#include "runtime/core/kernel/target.h"

#include <array>

namespace reaxis::compiler {

struct Regime {
  /// What holds both tensors. Other work shares the last level, so only `near` can count on it.
  enum class Home { l2, near, far, memory };
  enum class Shape {
    rows,           ///< Both sides share runs of two lines or more.
    channels,       ///< A few rows are interleaved, or taken apart.
    lined,          ///< A transpose whose tiles can fall on the destination's lines.
    lined_crowded,  ///< The same, with a pitch that sends many rows to one set of L1.
    ragged,         ///< A transpose whose tiles cannot.
    ragged_crowded, ///< The same, with such a pitch.
    accumulating,
  };

  static constexpr std::array home_names = {"l2", "near", "far", "memory"};
  static constexpr std::array shape_names = {
      "rows", "channels", "lined", "lined, crowded", "ragged", "ragged, crowded", "accumulating"};
  static constexpr size_t count = home_names.size() * shape_names.size();

  Home home = Home::l2;
  Shape shape = Shape::rows;

  size_t index() const { return size_t(home) * shape_names.size() + size_t(shape); }
  static Regime at(size_t index) {
    return {Home(index / shape_names.size()), Shape(index % shape_names.size())};
  }
};

/// Bytes read plus bytes written, with a guess for each `?`.
double traffic_bytes(const core::Problem &problem);
Regime::Home home_of(double traffic_bytes, const core::CacheSizes &caches);
/// Whether the pitch of `side` sends more rows of a transpose to one set of L1 than that holds.
bool is_crowded(const core::Problem &problem, core::Side side);
Regime::Shape shape_of(const core::Problem &problem, bool can_stream);

std::string to_string(Regime regime);

} // namespace reaxis::compiler

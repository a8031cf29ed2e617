// The schedules that one kernel is to hold.

#pragma once

#include "runtime/core/kernel/schedule.h"

#include <functional>

namespace reaxis::compiler {

class Portfolio {
public:
  /// A race has time for about this many.
  static constexpr size_t max_schedules = 10;
  /// The time to compile grows with the pieces of code, and hardly with the schedules.
  static constexpr size_t max_pieces = 4;

  /// The share of a kernel's budget for code that a piece with this schedule takes.
  using Share = std::function<double(const core::Schedule &)>;

  explicit Portfolio(Share share = [](const core::Schedule &) { return 0; })
      : share_(std::move(share)) {}

  /// Takes `schedule` if it is new, and stays within `most_pieces` and the budget. The first is
  /// always taken.
  bool offer(const core::Schedule &schedule, size_t most_pieces = max_pieces);

  const std::vector<core::Schedule> &schedules() const { return schedules_; }
  size_t piece_count() const { return pieces_.size(); }

private:
  Share share_;
  std::vector<core::Schedule> schedules_;
  std::vector<core::Schedule> pieces_; ///< One schedule that uses each.
};

} // namespace reaxis::compiler

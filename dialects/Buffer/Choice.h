// One of several Schedules, picked at the call.
//
// Schedules that differ only in their sizes, the order of blocks and what to prefetch can share
// their code, and read those from a table. Whatever they all agree on is a constant, and for a
// single schedule that is everything.

#pragma once

#include "dialects/Buffer/Emitter.h"

namespace mlir::reaxis {

class Choice {
public:
  using Property = function_ref<int64_t(const core::Schedule &)>;
  using Likeness = function_ref<bool(const core::Schedule &, const core::Schedule &)>;

  /// `table[row]`, where `row` is one of `rows`.
  Choice(Emitter &emitter, ArrayRef<core::Schedule> table, ArrayRef<int64_t> rows, Index row)
      : emitter(emitter), table(table), rows(rows), row(row) {}

  /// Those that it may be.
  auto schedules() const {
    return llvm::map_range(rows, [this](int64_t at) -> auto & { return table[at]; });
  }
  /// One of them, for what they have in common.
  const core::Schedule &any() const { return table[rows.front()]; }

  /// `property` of the one that is picked. It is asked of each of them once, in order.
  Index operator()(Property property) const;
  int64_t most(Property property) const;

  /// Sorts the schedules into groups that are `alike`.
  std::vector<Choice> groups(Likeness alike) const;
  /// Whether the one that is picked is in `group`.
  Value isIn(const Choice &group) const;
  /// Builds `body` once for each of `groups`, and branches to that of the one that is picked.
  void branch(ArrayRef<Choice> groups, function_ref<void(size_t group)> body) const;

  Emitter &emitter;

private:
  ArrayRef<core::Schedule> table;
  SmallVector<int64_t> rows;
  Index row;
};

} // namespace mlir::reaxis

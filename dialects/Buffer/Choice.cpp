#include "dialects/Buffer/Choice.h"

namespace mlir::reaxis {

Index Choice::operator()(Property property) const {
  SmallVector<int64_t> column(table.size(), property(any()));
  for (const int64_t at : llvm::drop_begin(rows))
    column[at] = property(table[at]);
  return emitter.lookUp(column, row);
}

int64_t Choice::most(Property property) const {
  return *llvm::max_element(llvm::map_to_vector(schedules(), property));
}

std::vector<Choice> Choice::groups(Likeness alike) const {
  std::vector<Choice> found;
  for (const int64_t at : rows) {
    const auto group =
        llvm::find_if(found, [&](const Choice &other) { return alike(other.any(), table[at]); });
    if (group == found.end())
      found.emplace_back(emitter, table, at, row);
    else
      group->rows.push_back(at);
  }
  return found;
}

Value Choice::isIn(const Choice &group) const {
  const auto isMember = [&](const core::Schedule &schedule) {
    return llvm::is_contained(group.rows, &schedule - table.data());
  };
  return emitter.equal((*this)(isMember), 1);
}

void Choice::branch(ArrayRef<Choice> groups, function_ref<void(size_t)> body) const {
  const std::function<void(size_t)> from = [&](size_t group) {
    if (group + 1 == groups.size())
      return body(group);
    emitter.branch(isIn(groups[group]), [&] { body(group); }, [&] { from(group + 1); });
  };
  from(0);
}

} // namespace mlir::reaxis

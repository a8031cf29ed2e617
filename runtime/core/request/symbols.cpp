#include "runtime/core/request/symbols.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <ranges>

namespace reaxis::core {

void check_extents(std::span<const int64_t> extents) {
  for (size_t symbol = 0; symbol < extents.size(); ++symbol)
    if (extents[symbol] < 0)
      fail(Fault::input, "the extent ", extents[symbol], " given for ?", symbol, " is negative");
}

Size Symbols::name(const Formula &extent) {
  if (const std::optional<Size> size = extent.size())
    return *size;
  const int index =
      given_count_ + static_cast<int>(std::ranges::find(derived_, extent) - derived_.begin());
  if (index == max_symbols)
    fail(Fault::input, "the request has more than the limit of ", max_symbols,
         " extents that depend on the call");
  if (index == count()) {
    derived_.push_back(extent);
    for (int from = 0; from < index; ++from)
      if (const auto by = (extent - Size::symbol(from)).constant())
        shifts_.push_back({from, index, *by});
  }
  return Size::symbol(index);
}

void Symbols::demand(Demand demand) {
  if (demand.slack.is_never_negative())
    return;
  if (demand.slack.constant())
    fail(Fault::input, demand.before, to_string(demand.extent), demand.after);
  demands_.push_back(std::move(demand));
}

void Symbols::derive(std::span<int64_t> values) const {
  check_extents(values.first(given_count_));
  for (size_t index = 0; index < derived_.size(); ++index)
    values[given_count_ + index] = core::evaluate(derived_[index], values);
  for (const Demand &demand : demands_)
    if (core::evaluate(demand.slack, values) < 0)
      fail(Fault::input, demand.before, core::evaluate(demand.extent, values), demand.after);
}

std::span<const int64_t> Symbols::evaluate(std::span<const int64_t> given,
                                           SymbolValues &storage) const {
  if (are_plain())
    return given;
  if (std::ssize(given) < given_count_)
    fail(Fault::input, "no extent is given for ?", given.size());
  std::ranges::copy(given.first(given_count_), storage.begin());
  const std::span values = std::span(storage).first(count());
  derive(values);
  return values;
}

uint64_t Symbols::solve_backwards(std::span<int64_t> values, uint64_t known) const {
  for (const auto &[from, to, by] : std::views::reverse(shifts_)) {
    if ((known >> to & 1) == 0 || (known >> from & 1) != 0)
      continue;
    if (__builtin_sub_overflow(values[to], by, &values[from]) || values[from] < 0)
      fail(Fault::input, "an axis has the extent ", values[to], ", which cannot be ", by,
           " more than another");
    known |= uint64_t{1} << from;
  }
  return known;
}

} // namespace reaxis::core

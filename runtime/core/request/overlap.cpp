// Whether two elements share a byte is a question about a sum of strides, each taken a bounded
// number of times: can it land in a small interval? Taking the largest stride first leaves one or
// two candidates a level for the layouts that slicing makes, so a short search is exact for those.

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <numeric>

namespace reaxis::core {
namespace {

/// Holds any sum of a few spans.
using Wide = __int128;

struct Term {
  int64_t stride_bytes; ///< Positive.
  Wide most_steps;
};

/// Terms with distinct strides, largest first.
class Terms {
public:
  /// Adds the axes of a layout whose byte range is known not to overflow.
  void add(const Layout &layout) {
    for (size_t axis = 0; axis < layout.shape().size(); ++axis)
      if (layout.shape()[axis] > 1 && layout.strides_bytes()[axis] != 0)
        add({std::abs(layout.strides_bytes()[axis]), layout.shape()[axis] - 1});
  }
  std::span<Term> all() { return {terms_.data(), count_}; }

private:
  void add(Term term) {
    Term *const end = terms_.data() + count_;
    Term *const place = std::find_if(
        terms_.data(), end, [&](Term other) { return other.stride_bytes <= term.stride_bytes; });
    if (place != end && place->stride_bytes == term.stride_bytes) {
      place->most_steps += term.most_steps;
      return;
    }
    std::copy_backward(place, end, end + 1);
    *place = term;
    ++count_;
  }

  std::array<Term, 2 * max_rank> terms_;
  size_t count_ = 0;
};

Wide reach_bytes(std::span<const Term> terms) {
  Wide reach = 0;
  for (const Term &term : terms)
    reach += term.stride_bytes * term.most_steps;
  return reach;
}

class SumSearch {
public:
  /// False only if no sum of `terms` lies in `[low, high]`.
  bool may_reach(std::span<const Term> terms, Wide low, Wide high) {
    low = std::max<Wide>(low, 0);
    high = std::min(high, reach_bytes(terms));
    if (low > high)
      return false;
    if (low == 0 || --steps_left_ < 0)
      return true;
    int64_t divisor = 0;
    for (const Term &term : terms)
      divisor = std::gcd(divisor, term.stride_bytes);
    if (high - high % divisor < low)
      return false;

    const Wide stride = terms.front().stride_bytes;
    const auto rest = terms.subspan(1);
    const Wide least_bytes = low - reach_bytes(rest);
    for (Wide bytes = std::min(high / stride, terms.front().most_steps) * stride;
         bytes >= 0 && bytes >= least_bytes; bytes -= stride)
      if (may_reach(rest, low - bytes, high - bytes))
        return true;
    return false;
  }
  bool gave_up() const { return steps_left_ < 0; }

private:
  int steps_left_ = 1 << 14;
};

} // namespace

void check_no_self_overlap(const Layout &destination) {
  if (byte_range(destination).span_bytes == 0)
    return;
  const auto refuse = [&](const auto &...reason) {
    fail(Fault::input, "a destination of shape [", join(destination.shape()), "] with strides {",
         join(destination.strides_bytes()), "} ", reason...);
  };
  size_t long_axes = 0;
  for (size_t axis = 0; axis < destination.shape().size(); ++axis) {
    if (destination.shape()[axis] == 1)
      continue;
    if (destination.strides_bytes()[axis] == 0)
      refuse("overlaps itself: axis ", axis, " has a zero stride");
    ++long_axes;
  }
  Terms axes;
  axes.add(destination);
  const std::span<Term> terms = axes.all();
  if (terms.size() < long_axes)
    refuse("overlaps itself: two axes have the same stride");

  // Take two elements that first differ on the axis `outer`, by one step or more. On each finer
  // axis they differ in either direction, which is a term of twice the steps less its reach.
  const Wide slack = destination.element_bytes() - 1;
  SumSearch search;
  Wide finer_reach = 0;
  for (size_t outer = terms.size(); outer-- > 0;) {
    const Term term = terms[outer];
    const Wide centre = finer_reach - term.stride_bytes;
    terms[outer].most_steps = term.most_steps - 1;
    if (centre + slack >= 0 &&
        search.may_reach(terms.subspan(outer), centre - slack, centre + slack))
      refuse(search.gave_up() ? "interleaves too finely to rule out an overlap with itself"
                              : "overlaps itself: two of its elements share a byte");
    terms[outer].most_steps = 2 * term.most_steps;
    finer_reach += term.stride_bytes * term.most_steps;
  }
}

bool provably_disjoint(const void *left_data, const Layout &left, const void *right_data,
                       const Layout &right) {
  const ByteRange left_range = byte_range(left);
  const ByteRange right_range = byte_range(right);
  if (left_range.span_bytes == 0 || right_range.span_bytes == 0)
    return true;
  const Wide left_begin =
      reinterpret_cast<uintptr_t>(left_data) + Wide{left_range.lowest_offset_bytes};
  const Wide right_end = reinterpret_cast<uintptr_t>(right_data) +
                         Wide{right_range.lowest_offset_bytes} + right_range.span_bytes;
  const Wide distance = right_end - 1 - left_begin;
  if (distance < 0 || distance > Wide{left_range.span_bytes} + right_range.span_bytes - 2)
    return true;

  // Walk up from the first byte of one and down from the last byte of the other. They meet if the
  // two walks add up to the distance.
  Terms terms;
  terms.add(left);
  terms.add(right);
  const Wide slack = Wide{left.element_bytes()} + right.element_bytes() - 2;
  return !SumSearch().may_reach(terms.all(), distance - slack, distance);
}

} // namespace reaxis::core

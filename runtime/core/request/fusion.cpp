// A View says where the i-th element of a tensor lies, counting in row-major order. It knows
// nothing of the tensor's shape, so a reshape leaves it as it is. A run of permutes and flips is a
// View of its operand in which strides count elements; such a View is a "shuffle".
//
// Two Views of the same elements make one nest if their axes can be split until they line up:
//
//     [6, 4] and [2, 12]  line up as  [2, 3, 4]          [3, 2] and [2, 3]  never do
//
// A chain keeps a stack of Views, with the source's at the bottom. Each shuffle is folded into
// those below it for as long as they line up, and so is the destination. Each View that remains
// costs a pass over memory.

#include "runtime/core/request/fusion.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"

namespace reaxis::core {
namespace {

struct Axis {
  Size extent;
  Size stride;
};

/// Outermost axis first. As in a Problem, an axis with a negative stride starts at its far end.
using View = std::vector<Axis>;

View view_of(const TensorType &type) {
  const std::vector<Size> strides = strides_of(type);
  View view;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    view.push_back({type.shape[axis], strides[axis]});
  return view;
}

View identity_shuffle(const Shape &shape) { return view_of({ElementType{}, shape}); }

/// Drops unit axes and merges neighbours, which leaves the fewest boundaries to line up.
View coalesce(const View &view) {
  View merged;
  for (const Axis &axis : view) {
    if (axis.extent == 1)
      continue;
    if (!merged.empty() && divide_exactly(merged.back().stride, axis.extent) == axis.stride)
      merged.back() = {merged.back().extent * axis.extent, axis.stride};
    else
      merged.push_back(axis);
  }
  return merged;
}

/// Removes the innermost `extent` elements of `view`, a divisor of its last axis.
void drop_inner(View &view, Size extent) {
  Axis &last = view.back();
  if (last.extent == extent)
    view.pop_back();
  else
    last = {*divide_exactly(last.extent, extent), last.stride * extent};
}

/// The nest that moves the i-th element of `from` to the i-th of `to`, if there is one.
std::optional<Nest> line_up(View from, View to) {
  from = coalesce(from);
  to = coalesce(to);
  Nest nest;
  while (!from.empty()) {
    const Axis source = from.back();
    const Axis destination = to.back();
    const Size extent =
        divide_exactly(source.extent, destination.extent) ? destination.extent : source.extent;
    if (!divide_exactly(destination.extent, extent))
      return std::nullopt;
    nest.push_back({extent, source.stride, destination.stride});
    drop_inner(from, extent);
    drop_inner(to, extent);
  }
  return nest;
}

/// The View of what `shuffle` was applied to, given the View of its result.
std::optional<View> undo(const View &shuffle, const View &result) {
  const std::optional<Nest> nest = line_up(result, shuffle);
  if (!nest)
    return std::nullopt;
  View view;
  for (const Loop &loop : simplify(*nest))
    view.push_back({loop.extent, loop.src_stride_bytes});
  return view;
}

/// Folds each run of permutes and flips into as few Views as possible, the source's first.
std::vector<View> stack_views(const Request &request) {
  const View in_order = {{element_count(request.input().shape), 1}};
  std::vector<View> stack = {view_of(request.input())};
  View shuffle = identity_shuffle(request.input().shape);
  const auto push_shuffle = [&] {
    for (; !stack.empty(); stack.pop_back()) {
      std::optional<View> fused = undo(*undo(shuffle, in_order), stack.back());
      if (!fused)
        break;
      shuffle = std::move(*fused);
    }
    stack.push_back(shuffle);
  };

  for (const Step &step : request.steps())
    match(
        step,
        [&](const Permute &permute) {
          const View operand = shuffle;
          for (size_t axis = 0; axis < operand.size(); ++axis)
            shuffle[axis] = operand[permute.axes[axis]];
        },
        [&](const Flip &flip) {
          for (const int64_t axis : flip.axes)
            shuffle[axis].stride = -shuffle[axis].stride;
        },
        [&](const Reshape &reshape) {
          push_shuffle();
          shuffle = identity_shuffle(reshape.shape);
        },
        [](const Arithmetic &) {},
        [](const Cut &) { fail(Fault::internal, "a cut does not fuse"); },
        [](const Summation &) { fail(Fault::internal, "a sum does not fuse"); });
  push_shuffle();
  return stack;
}

} // namespace

bool stays_whole(const Request &request) {
  for (size_t index = 0; index < request.steps().size(); ++index) {
    const Step &step = request.steps()[index];
    if (!(as<Rearrangement>(step) || is_arithmetic(step)) ||
        !std::ranges::all_of(values_of(step), &Values::is_scalar) ||
        request.result_of(index).element.is_half_byte())
      return false;
  }
  return !request.input().element.is_half_byte() && request.call_stride_count() == 0;
}

std::vector<Nest> fuse_movement(const Request &request, size_t least_count) {
  std::vector<View> reads = stack_views(request);
  View destination = view_of(request.output());
  for (; reads.size() > 1; reads.pop_back()) {
    std::optional<View> earlier = undo(reads.back(), destination);
    if (!earlier)
      break;
    destination = std::move(*earlier);
  }

  const int64_t element_bytes = request.input().element.bytes;
  for (View &shuffle : std::span(reads).subspan(1))
    for (Axis &axis : shuffle)
      axis.stride = axis.stride * element_bytes;
  const View workspace = {{element_count(request.input().shape), element_bytes}};
  if (reads.size() < least_count || !line_up(reads.back(), destination))
    reads.push_back(workspace);

  std::vector<Nest> nests;
  nests.reserve(reads.size());
  for (const View &read : reads)
    nests.push_back(*line_up(read, &read == &reads.back() ? destination : workspace));
  return nests;
}

} // namespace reaxis::core

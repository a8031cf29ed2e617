#include "runtime/core/request/in_place.h"

#include "runtime/core/request/fusion.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"

#include <numeric>

namespace reaxis::core {
namespace {

using MoveKind = InPlaceMove::Kind;

Problem problem_of(const InPlaceMove &move) {
  const Size cell =
      move.cell_bytes.is_constant() ? move.cell_bytes : Size::symbol(3) * move.cell_bytes.factor;
  const Size rows = Size::symbol(1), columns = move.kind == MoveKind::flip ? 1 : Size::symbol(2);
  const Size matrix = rows * columns * cell;
  const Nest nest = {{Size::symbol(0), matrix, matrix},
                     {rows, move.kind == MoveKind::flip ? -cell : columns * cell, cell},
                     {columns, cell, rows * cell},
                     {cell, 1, 1}};
  return canonicalise({nest});
}

class Planner {
public:
  explicit Planner(int64_t element_bytes) : element_bytes_(element_bytes) {}

  /// Of the axes `[first, middle)` of `shape` as rows, and `[middle, end)` as columns.
  void add(MoveKind kind, const Shape &shape, size_t first, size_t middle, size_t end,
           int64_t shift = 0) {
    const auto product = [&](size_t from, size_t to) {
      return element_count({shape.begin() + ptrdiff_t(from), shape.begin() + ptrdiff_t(to)});
    };
    InPlaceMove &move = result.moves.emplace_back(
        InPlaceMove{kind, product(0, first), product(first, middle), product(middle, end),
                    product(end, shape.size()) * element_bytes_, shift});
    if (kind == MoveKind::roll)
      return;
    std::vector<Stage> &stages = result.kernels.stages;
    const Problem problem = problem_of(move);
    move.stage = std::ranges::find(stages, problem, &Stage::problem) - stages.begin();
    if (move.stage == stages.size())
      stages.push_back({problem, source_buffer, destination_buffer});
  }

  /// `nest` is simple, and from one dense tensor to another.
  void add(const Nest &nest) {
    // The loops as they lie in memory now, each by its place in the destination.
    std::vector<size_t> order(nest.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(),
                      [&](size_t loop) { return estimate(nest[loop].src_stride_bytes); });
    const auto shape = [&] {
      Shape extents;
      for (const size_t loop : order)
        extents.push_back(nest[loop].extent);
      return extents;
    };
    const auto is_flipped = [&](size_t at) { return nest[order[at]].src_stride_bytes.factor < 0; };
    for (size_t first = 0, end = 0; first < order.size(); first = end + 1) {
      for (end = first; end < order.size() && is_flipped(end);)
        ++end;
      if (end > first)
        add(MoveKind::flip, shape(), first, end, end);
    }
    // From the innermost on, so that cells grow.
    for (size_t end = order.size(); end > 0; --end) {
      const auto wanted = std::ranges::find(order, end - 1);
      const size_t at = wanted - order.begin();
      if (at + 1 == end)
        continue;
      add(MoveKind::transpose, shape(), at, at + 1, end);
      std::rotate(wanted, wanted + 1, order.begin() + ptrdiff_t(end));
    }
  }

  InPlaceProgram result{.kernels = {{{Buffer::Role::source}, {Buffer::Role::destination}}}};

private:
  int64_t element_bytes_;
};

void check_in_place(const Request &request) {
  for (const Step &step : request.steps())
    if (!as<Rearrangement>(step) && !as<Roll>(step))
      fail(Fault::input, to_string(step),
           " cannot be done in place; only permute, transpose, flip, "
           "reshape, rearrange and roll can");
  if (request.input().strides_bytes || request.output().strides_bytes)
    fail(Fault::input, "a tensor that is rearranged in place must be dense; leave out the strides");
  if (request.input().element.is_half_byte())
    fail(Fault::type, "elements of ", to_string(request.input().element),
         " share their bytes, and cannot be rearranged in place");
}

} // namespace

InPlaceProgram plan_in_place(const Request &request) {
  check_in_place(request);
  Planner planner(request.input().element.bytes);
  if (element_count(request.input().shape) == 0)
    return planner.result;
  const std::vector<Step> &steps = request.steps();
  for (size_t first = 0, end = 0; first < steps.size(); first = end + 1) {
    for (end = first; end < steps.size() && !as<Roll>(steps[end]);)
      ++end;
    const Request chain(request.input_of(first), std::span(steps).subspan(first, end - first));
    for (const Nest &nest : fuse_movement(chain, 1))
      planner.add(simplify(nest));
    const Roll *roll = end < steps.size() ? as<Roll>(steps[end]) : nullptr;
    for (size_t index = 0; roll && index < roll->axes.size(); ++index) {
      const size_t axis = roll->axes[index];
      planner.add(MoveKind::roll, request.input_of(end).shape, axis, axis + 1, axis + 1,
                  roll->shifts[index]);
    }
  }
  return planner.result;
}

} // namespace reaxis::core

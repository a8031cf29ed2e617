#include "runtime/plan/restate.h"

#include "runtime/core/request/fusion.h"
#include "runtime/core/request/layout.h"

#include <algorithm>
#include <numeric>

namespace reaxis::runtime {
namespace {

bool is_reshape(const core::Step &step) { return core::as<core::Reshape>(step) != nullptr; }

/// The strides of a transposed view change with its extents. Told as a dense tensor and a permute,
/// such views fall into one family.
core::Request with_dense_input(core::Request request) {
  const core::TensorType &view = request.input();
  if (!view.strides_bytes || 2 * request.steps().size() >= core::max_steps)
    return request;
  const core::Strides &strides = *view.strides_bytes;
  std::vector<size_t> order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](size_t axis) { return std::pair(strides[axis], ~axis); });

  core::TensorType stored{view.element, {}, core::Strides()};
  core::Permute permute{std::vector<int64_t>(order.size())};
  for (const size_t axis : order) {
    permute.axes[axis] = std::ssize(stored.shape);
    stored.shape.push_back(view.shape[axis]);
    stored.strides_bytes->push_back(strides[axis]);
  }
  const core::TensorType dense{stored.element, stored.shape};
  if (!core::same_placement(core::Layout(stored, {}), core::Layout(dense, {})))
    return request;
  std::vector<core::Step> steps = request.steps();
  steps.insert(steps.begin(), std::move(permute));
  return core::Request(dense, steps);
}

/// A reshape ties extents to one another, as in `[2*h] reshape(h,2)`. If a chain between dense
/// tensors is one loop nest, it is as well a flip and a permute with an axis for each loop.
core::Request without_reshapes(core::Request request) {
  const core::TensorType &input = request.input();
  if (input.strides_bytes || core::element_count(input.shape) == 0 ||
      2 * request.steps().size() >= core::max_steps || !core::stays_whole(request) ||
      std::ranges::none_of(request.steps(), is_reshape))
    return request;
  const std::vector<core::Nest> nests = core::fuse_movement(request, 1);
  if (nests.size() > 1)
    return request;

  core::TensorType view{input.element, {}, core::Strides()};
  core::Flip flip;
  for (const core::Loop &loop : core::simplify(nests.front())) {
    if (loop.src_stride_bytes.factor < 0)
      flip.axes.push_back(std::ssize(view.shape));
    view.shape.push_back(loop.extent);
    view.strides_bytes->push_back(std::abs(loop.src_stride_bytes.factor));
  }
  std::vector<core::Step> steps{std::move(flip)};
  std::ranges::copy_if(request.steps(), std::back_inserter(steps), core::is_arithmetic);
  return with_dense_input(core::Request(std::move(view), steps));
}

} // namespace

core::Request restate(core::Request request, std::optional<core::Strides> dst_strides_bytes) {
  request = with_dense_input(std::move(request));
  if (!dst_strides_bytes)
    return without_reshapes(std::move(request));
  request.into(std::move(*dst_strides_bytes));
  return request;
}

} // namespace reaxis::runtime

#include "tools/measure/check.h"

#include "runtime/core/kernel/target.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace reaxis::measure {
namespace {

std::vector<int64_t> dense_strides(std::span<const int64_t> shape, int64_t unit) {
  const core::Layout dense(unit, shape);
  return {dense.strides_bytes().begin(), dense.strides_bytes().end()};
}

/// A strided view, as in NumPy. The first view of a chain gives byte offsets in the source, and
/// each later one gives row-major positions in the view before it.
struct View {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t origin = 0;

  static View of(const core::Layout &layout) {
    return {{layout.shape().begin(), layout.shape().end()},
            {layout.strides_bytes().begin(), layout.strides_bytes().end()},
            -core::byte_range(layout).lowest_offset_bytes};
  }

  bool is_dense(int64_t unit) const { return strides == dense_strides(shape, unit); }

  int64_t locate(int64_t position) const {
    int64_t place = origin;
    for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
      place += position % shape[axis] * strides[axis];
    return place;
  }
};

std::vector<View> views_of(const core::Request &request, std::span<const int64_t> extents) {
  std::vector<View> views = {View::of(core::Layout(request.input(), extents))};
  for (size_t index = 0; index < request.steps().size(); ++index) {
    View &view = views.back();
    core::match(
        *core::as<core::Rearrangement>(request.steps()[index]),
        [&](const core::Permute &permute) {
          const View before = view;
          for (size_t axis = 0; axis < view.shape.size(); ++axis) {
            view.shape[axis] = before.shape[permute.axes[axis]];
            view.strides[axis] = before.strides[permute.axes[axis]];
          }
        },
        [&](const core::Flip &flip) {
          for (const int64_t axis : flip.axes) {
            view.origin += (view.shape[axis] - 1) * view.strides[axis];
            view.strides[axis] = -view.strides[axis];
          }
        },
        [&](const core::Reshape &) {
          const std::vector<int64_t> shape = View::of({request.result_of(index), extents}).shape;
          const int64_t unit = views.size() == 1 ? request.input().element.bytes : 1;
          if (view.is_dense(unit))
            view = {shape, dense_strides(shape, unit), view.origin};
          else
            views.push_back({shape, dense_strides(shape, 1)});
        });
  }
  return views;
}

/// Walks the output in order. An element is compared as `piece_count` values of type `Piece`, none
/// of which straddles two words of the source.
template <typename Piece>
struct Comparison {
  std::span<const View> inner_views;
  View outer_view;
  std::vector<int64_t> dst_strides_bytes;
  int64_t piece_count;

  /// The first wrong element among those whose indices before `axis` are given.
  const std::byte *first_wrong(size_t axis, int64_t place, const std::byte *dst) const {
    const int64_t extent = outer_view.shape[axis];
    const int64_t stride = outer_view.strides[axis];
    const int64_t dst_stride_bytes = dst_strides_bytes[axis];
    if (axis + 1 == outer_view.shape.size()) {
      for (int64_t index = 0; index < extent; ++index, place += stride, dst += dst_stride_bytes)
        if (!matches(place, dst))
          return dst;
      return nullptr;
    }
    for (int64_t index = 0; index < extent; ++index, place += stride, dst += dst_stride_bytes)
      if (const std::byte *wrong = first_wrong(axis + 1, place, dst))
        return wrong;
    return nullptr;
  }

  bool matches(int64_t place, const std::byte *dst) const {
    for (size_t level = inner_views.size(); level-- > 0;)
      place = inner_views[level].locate(place);
    for (int64_t piece = 0; piece < piece_count; ++piece) {
      const uint64_t offset = place + piece * sizeof(Piece);
      Piece found;
      std::memcpy(&found, dst + piece * sizeof(Piece), sizeof found);
      if (found != static_cast<Piece>(source_word(offset / 8) >> (offset % 8 * 8)))
        return false;
    }
    return true;
  }
};

template <typename Piece>
const std::byte *first_wrong(std::vector<View> views, const core::Layout &output,
                             const std::byte *dst) {
  std::vector<int64_t> dst_strides = View::of(output).strides;
  // A closing reshape of a dense output changes no address, and would cost a division an axis.
  if (views.size() > 1 && views.back().is_dense(1) &&
      dst_strides == dense_strides(output.shape(), output.element_bytes())) {
    views.pop_back();
    dst_strides = dense_strides(views.back().shape, output.element_bytes());
  }
  View outer = views.back();
  views.pop_back();
  if (outer.shape.empty()) {
    outer.shape = {1};
    outer.strides = dst_strides = {0};
  }
  const Comparison<Piece> comparison{views, outer, dst_strides,
                                     output.element_bytes() / int64_t{sizeof(Piece)}};
  return comparison.first_wrong(0, outer.origin, dst);
}

const std::byte *first_wrong(const std::vector<View> &views, const core::Layout &output,
                             const std::byte *dst) {
  int64_t piece_bytes = std::gcd(output.element_bytes(), 8);
  for (const int64_t stride : views.front().strides)
    piece_bytes = std::gcd(piece_bytes, stride);
  switch (piece_bytes) {
  case 8:
    return first_wrong<uint64_t>(views, output, dst);
  case 4:
    return first_wrong<uint32_t>(views, output, dst);
  case 2:
    return first_wrong<uint16_t>(views, output, dst);
  default:
    return first_wrong<uint8_t>(views, output, dst);
  }
}

bool is_untouched(const std::byte *begin, const std::byte *end) {
  return std::all_of(begin, end, [](std::byte value) { return value == Buffers::poison; });
}

} // namespace

bool only_rearranges(const core::Request &request) {
  const auto rearranges = [](const core::Step &step) {
    return core::as<core::Rearrangement>(step) != nullptr;
  };
  return std::ranges::all_of(request.steps(), rearranges) &&
         !request.input().element.is_half_byte();
}

std::optional<std::string> find_error(const core::Request &request,
                                      std::span<const int64_t> extents, const Buffers &buffers) {
  const core::Layout output(request.output(), extents);
  const std::byte *begin = buffers.destination();
  const std::byte *end = begin + buffers.destination_bytes().size();
  if (!is_untouched(buffers.aligned_destination(), begin) ||
      !is_untouched(end, end + core::cache_line_bytes))
    return "bytes outside the destination were written";
  if (output.element_count() == 0)
    return std::nullopt;
  if (const std::byte *wrong =
          first_wrong(views_of(request, extents), output, buffers.destination_origin()))
    return core::concat("the element at byte ", wrong - begin, " of the destination is wrong");
  return std::nullopt;
}

} // namespace reaxis::measure

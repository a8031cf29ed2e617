#include "runtime/core/request/layout.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>

namespace reaxis::core {
namespace {

size_t checked_rank(size_t rank) {
  if (rank > max_rank)
    fail(Fault::input, "rank ", rank, " is above the limit of ", max_rank);
  return rank;
}

} // namespace

Size element_count(const Shape &shape) {
  Size count = 1;
  for (const Size extent : shape)
    count = count * extent;
  return count;
}

std::vector<Size> dense_strides(const Shape &shape, int64_t element_bytes) {
  std::vector<Size> strides(shape.size());
  Size stride = element_bytes;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (shape[axis] != 0)
      stride = stride * shape[axis];
  }
  return strides;
}

std::vector<Size> strides_of(const TensorType &type, int first_symbol) {
  if (!type.strides_bytes)
    return dense_strides(type.shape, type.element.bytes);
  std::vector<Size> strides;
  for (const int64_t stride : *type.strides_bytes)
    strides.push_back(stride == call_stride ? Size::symbol(first_symbol++) : stride);
  return strides;
}

Formula lowest_offset_bytes(const TensorType &type) {
  Formula offset;
  for (size_t axis = 0; type.strides_bytes && axis < type.shape.size(); ++axis)
    if (const int64_t stride = (*type.strides_bytes)[axis]; stride < 0 && stride != call_stride)
      offset = offset + (Formula(type.shape[axis]) - 1) * stride;
  return offset;
}

Layout::Layout(const TensorType &type, std::span<const int64_t> symbols,
               std::span<const int64_t> call_strides_bytes)
    : element_bytes_(type.element.bytes), is_half_byte_(type.element.is_half_byte()),
      rank_(checked_rank(type.shape.size())) {
  check_extents(symbols);
  for (size_t axis = 0; axis < rank_; ++axis) {
    const Size extent = type.shape[axis];
    shape_[axis] = extent.is_constant() ? extent.factor : evaluate(extent, symbols);
  }
  complete(type.strides_bytes ? *type.strides_bytes : std::span<const int64_t>());
  for (int64_t &stride : std::span(strides_bytes_).first(rank_)) {
    if (stride != call_stride)
      continue;
    if (call_strides_bytes.empty())
      fail(Fault::input, "no value is given for a stride of ", to_string(type));
    stride = call_strides_bytes.front();
    call_strides_bytes = call_strides_bytes.subspan(1);
  }
}

Layout Layout::in_whole_bytes() const {
  return is_half_byte_ ? Layout(1, std::array{total_bytes()}) : *this;
}

Layout::Layout(int64_t element_bytes, std::span<const int64_t> shape,
               std::span<const int64_t> strides_bytes)
    : element_bytes_(element_bytes), rank_(checked_rank(shape.size())) {
  std::ranges::copy(shape, shape_.begin());
  complete(strides_bytes);
}

void Layout::complete(std::span<const int64_t> strides_bytes) {
  if (!strides_bytes.empty() && strides_bytes.size() != rank_)
    fail(Fault::input, strides_bytes.size(), " strides are given for rank ", rank_);
  int64_t dense_bytes = element_bytes_;
  element_count_ = 1;
  for (size_t axis = rank_; axis-- > 0;) {
    const int64_t extent = shape_[axis];
    if (extent < 0)
      fail(Fault::input, "axis ", axis, " has the negative extent ", extent);
    strides_bytes_[axis] = strides_bytes.empty() ? dense_bytes : strides_bytes[axis];
    if (__builtin_mul_overflow(dense_bytes, std::max<int64_t>(extent, 1), &dense_bytes))
      fail(Fault::input, "the size in bytes of a tensor of shape [", join(shape()),
           "] overflows 64 bits");
    element_count_ *= extent;
  }
}

ByteRange byte_range(const Layout &layout) {
  if (layout.element_count() == 0)
    return {};
  if (layout.is_half_byte())
    return {0, layout.total_bytes()};
  ByteRange range{0, layout.element_bytes()};
  for (size_t axis = 0; axis < layout.shape().size(); ++axis) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(layout.shape()[axis] - 1, layout.strides_bytes()[axis], &reach) ||
        reach == INT64_MIN ||
        __builtin_add_overflow(range.span_bytes, std::abs(reach), &range.span_bytes))
      fail(Fault::input, "the span of shape [", join(layout.shape()), "] with strides {",
           join(layout.strides_bytes()), "} overflows 64 bits");
    range.lowest_offset_bytes += std::min<int64_t>(reach, 0);
  }
  return range;
}

bool same_placement(const Layout &left, const Layout &right) {
  if (left.element_bytes() != right.element_bytes() ||
      !std::ranges::equal(left.shape(), right.shape()))
    return false;
  for (size_t axis = 0; axis < left.shape().size(); ++axis)
    if (left.shape()[axis] > 1 && left.strides_bytes()[axis] != right.strides_bytes()[axis])
      return left.element_count() == 0;
  return true;
}

uint64_t solve_symbols(const Shape &shape, std::span<const int64_t> actual, std::string_view what,
                       std::span<int64_t> extents, uint64_t known) {
  bool matches = shape.size() == actual.size();
  for (size_t axis = 0; matches && axis < shape.size(); ++axis) {
    const uint64_t unknown = shape[axis].symbols & ~known;
    const int64_t unit = evaluate({shape[axis].factor, shape[axis].symbols & known}, extents);
    if (unknown == 0 || unit == 0) {
      matches = actual[axis] == unit;
      continue;
    }
    matches = actual[axis] >= 0 && actual[axis] % unit == 0;
    if (matches && std::has_single_bit(unknown)) {
      extents[std::countr_zero(unknown)] = actual[axis] / unit;
      known |= unknown;
    }
  }
  if (matches)
    return known;
  std::string given;
  for (uint64_t rest = known; rest != 0; rest &= rest - 1)
    given += concat(given.empty() ? " with ?" : ", ?", std::countr_zero(rest), " = ",
                    extents[std::countr_zero(rest)]);
  fail(Fault::input, "the ", what, " has shape [", join(actual), "], but the request needs [",
       join(shape), "]", given);
}

std::span<const int64_t> solve_request(const Request &request, std::span<const int64_t> input,
                                       std::optional<std::span<const int64_t>> output,
                                       SymbolValues &storage) {
  const Symbols &symbols = request.symbols();
  const std::span values = std::span(storage).first(symbols.count());
  std::ranges::fill(values, 0);
  const auto solve = [&](uint64_t known) {
    known = solve_symbols(request.input().shape, input, output ? "source" : "input", values, known);
    return output ? solve_symbols(request.output().shape, *output, "destination", values, known)
                  : known;
  };
  // An axis that is a product of symbols is only checked once all but one of them are known.
  uint64_t known = solve_symbols(request.input().shape, input, output ? "source" : "input", values);
  for (uint64_t before = ~known; std::countr_one(known) < symbols.given_count() && known != before;)
    known = symbols.solve_backwards(values, solve(before = known));
  if (const int unknown = std::countr_one(known); unknown < symbols.given_count()) {
    if (!output)
      fail(Fault::input, "the shape of the input does not tell the extent ?", unknown, " of ",
           to_string(request.input()), "; give the destination too, which in Python is out=");
    if (std::ranges::count(input, 0) == 0 || symbols.count() > symbols.given_count())
      fail(Fault::input, "the shapes do not tell the extent ?", unknown,
           "; pass pointers and give the extents with the call");
    return values;
  }
  symbols.derive(values);
  solve(symbols.count() == max_symbols ? ~uint64_t{0} : (uint64_t{1} << symbols.count()) - 1);
  return values;
}

} // namespace reaxis::core

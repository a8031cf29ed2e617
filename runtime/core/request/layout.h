// Where a tensor's bytes lie. Whatever takes a Layout serves the call path: it allocates only to
// throw.

#pragma once

#include "runtime/core/request/request.h"

#include <array>

namespace reaxis::core {

/// The number of elements in `shape`. Throws on overflow.
Size element_count(const Shape &shape);

/// Row-major strides. An extent of 0 counts as 1, as in NumPy.
std::vector<Size> dense_strides(const Shape &shape, int64_t element_bytes);

/// The strides that `type` gives, or else dense ones. Those of the call are symbols, numbered from
/// `first_symbol`.
std::vector<Size> strides_of(const TensorType &type, int first_symbol = 0);

/// From the element whose indices are all 0 to the lowest, taking strides of the call as positive.
Formula lowest_offset_bytes(const TensorType &type);

/// A tensor's extents and byte strides as plain numbers.
class Layout {
public:
  /// `type` when `?i` is `symbols[i]`, with `call_strides_bytes` in place of its `?` strides.
  /// Throws if an extent is negative or the tensor's size overflows.
  Layout(const TensorType &type, std::span<const int64_t> symbols,
         std::span<const int64_t> call_strides_bytes = {});
  /// Dense if `strides_bytes` is empty. Throws on a bad rank or extent, or if the size overflows.
  Layout(int64_t element_bytes, std::span<const int64_t> shape,
         std::span<const int64_t> strides_bytes = {});

  int64_t element_bytes() const { return element_bytes_; }
  int64_t element_count() const { return element_count_; }
  /// Without any gaps.
  int64_t total_bytes() const {
    return is_half_byte_ ? ceil_div(element_count_, 2) : element_count_ * element_bytes_;
  }
  /// Whether two elements share a byte. Strides then count half bytes.
  bool is_half_byte() const { return is_half_byte_; }
  /// Itself, or the bytes that hold its 4-bit elements.
  Layout in_whole_bytes() const;
  std::span<const int64_t> shape() const { return {shape_.data(), rank_}; }
  std::span<const int64_t> strides_bytes() const { return {strides_bytes_.data(), rank_}; }

private:
  void complete(std::span<const int64_t> strides_bytes);

  int64_t element_bytes_;
  int64_t element_count_ = 0;
  bool is_half_byte_ = false;
  size_t rank_;
  std::array<int64_t, max_rank> shape_;
  std::array<int64_t, max_rank> strides_bytes_;
};

/// From the lowest byte of a tensor to its highest. All zero for an empty tensor.
struct ByteRange {
  int64_t lowest_offset_bytes = 0; ///< From the element whose indices are all 0. Never positive.
  int64_t span_bytes = 0;
  bool operator==(const ByteRange &) const = default;
};

/// Throws if the span overflows.
ByteRange byte_range(const Layout &layout);

/// Whether both place every element alike. The stride of an axis of extent 1 does not matter, nor
/// does any stride of an empty tensor.
bool same_placement(const Layout &left, const Layout &right);

/// Throws unless the elements of `destination` can be shown not to share a byte.
void check_no_self_overlap(const Layout &destination);

/// Whether two tensors can be shown to share no byte, as two columns of a matrix do not. Each
/// pointer is to the element whose indices are all 0. The search is exact, but gives up on strides
/// that interleave so oddly that it would take long.
bool provably_disjoint(const void *left_data, const Layout &left, const void *right_data,
                       const Layout &right);

/// Finds the `extents` for which `shape` is `actual`.
///
/// `known` is the mask of the symbols whose extents are set already, and the result is that mask
/// with the newly solved ones added. An axis that holds several unknown symbols is passed over.
/// Throws if `actual` cannot be `shape`; `what`, such as "source", names it in the message.
uint64_t solve_symbols(const Shape &shape, std::span<const int64_t> actual, std::string_view what,
                       std::span<int64_t> extents, uint64_t known = 0);

/// The value of every symbol of `request`, from the shape of its input and, if that is known, of
/// its output. Throws if they do not fit the request, or do not tell all.
std::span<const int64_t> solve_request(const Request &request, std::span<const int64_t> input,
                                       std::optional<std::span<const int64_t>> output,
                                       SymbolValues &storage);

} // namespace reaxis::core

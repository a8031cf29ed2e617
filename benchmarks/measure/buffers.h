// The memory that benchmarks run on.

#pragma once

#include "runtime/core/request.h"

#include <cstddef>

namespace reaxis::measure {

/// Word `index` of every source buffer. Being a function of its place, it lets a check know any
/// source element without fetching it. Four bits in sixteen are fixed so that the data reads as
/// normal numbers in every float type: NaNs and subnormals would distort the timing of arithmetic.
constexpr uint64_t source_word(uint64_t index) {
  uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93;
  return ((bits ^ (bits >> 32)) & 0x87FF87FF87FF87FF) | 0x3800380038003800;
}

/// Where the elements of a tensor lie, once its symbols have values.
struct Layout {
  Layout(const core::TensorType &type, std::span<const int64_t> extents);

  std::vector<int64_t> shape;
  std::vector<int64_t> strides_bytes;
  int64_t element_bytes = 0;
  int64_t data_bytes = 0;   ///< Of all the elements.
  int64_t span_bytes = 0;   ///< From the lowest byte to just past the highest.
  int64_t origin_bytes = 0; ///< From the lowest byte to the element whose indices are all zero.
};

/// The row-major strides of `shape`, for elements that are `unit` apart.
std::vector<int64_t> dense_strides(std::span<const int64_t> shape, int64_t unit);

/// A source that holds `source_word`s and a destination, both touched and, where the system
/// allows, in huge pages. They only grow, so a suite pays for its largest case once.
class Buffers {
public:
  /// The destination starts `dst_offset_bytes` past a cache line.
  explicit Buffers(int64_t dst_offset_bytes = 0) : dst_offset_bytes_(dst_offset_bytes) {}

  /// Makes room for two tensors and for a copy of as many bytes. The buffers may move.
  void fit(const Layout &source, const Layout &destination);

  const std::byte *source() const { return source_.data; }
  std::byte *destination() const { return destination_.data + dst_offset_bytes_; }
  /// The destination without its offset, where the copy writes.
  std::byte *aligned_destination() const { return destination_.data; }
  /// Bytes read plus bytes written by a pass over the tensors last fitted.
  int64_t traffic_bytes() const { return traffic_bytes_; }

  /// Fills the destination with `poison`, so that a check cannot pass on an earlier result.
  void poison_destination() const;
  /// Drives the tensors last fitted out of every cache.
  void evict() const;

  static constexpr std::byte poison{0xFF};

private:
  struct Mapping {
    Mapping() = default;
    Mapping(const Mapping &) = delete;
    Mapping &operator=(const Mapping &) = delete;
    ~Mapping() { release(); }

    /// Returns whether the memory is new.
    bool resize(int64_t bytes);
    void release();

    std::byte *data = nullptr;
    int64_t used_bytes = 0;
    int64_t capacity_bytes = 0;
    void *mapped = nullptr;
  };

  int64_t dst_offset_bytes_;
  int64_t traffic_bytes_ = 0;
  Mapping source_;
  Mapping destination_;
};

} // namespace reaxis::measure

// The memory that benchmarks run on.

#pragma once

#include "runtime/core/request/layout.h"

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

/// A source that holds `source_word`s and a destination, both touched and, where the system
/// allows, in huge pages. They only grow, so a suite pays for its largest case once.
class Buffers {
public:
  /// The destination starts `dst_offset_bytes` past a cache line.
  explicit Buffers(int64_t dst_offset_bytes = 0) : dst_offset_bytes_(dst_offset_bytes) {}

  /// For the tensors that are fitted next.
  void set_dst_offset(int64_t bytes) { dst_offset_bytes_ = bytes; }

  /// Makes room for the tensors of `request` and for a copy of as many bytes. The buffers may move.
  void fit(const core::Request &request, std::span<const int64_t> extents = {});

  /// The lowest byte of each tensor, which a kernel takes.
  const std::byte *source() const { return source_.data; }
  std::byte *destination() const { return destination_.data + dst_offset_bytes_; }
  /// The element of each tensor whose indices are all 0, which a plan takes.
  const std::byte *source_origin() const { return source() - src_range_.lowest_offset_bytes; }
  std::byte *destination_origin() const { return destination() - dst_range_.lowest_offset_bytes; }
  std::span<const std::byte> destination_bytes() const {
    return {destination(), static_cast<size_t>(dst_range_.span_bytes)};
  }
  /// All that a kernel, a copy or a check may touch.
  std::span<const std::byte> whole_source() const {
    return {source_.data, size_t(source_.used_bytes)};
  }
  std::span<std::byte> whole_destination() const {
    return {destination_.data, size_t(destination_.used_bytes)};
  }
  /// The destination without its offset, where the copy writes.
  std::byte *aligned_destination() const { return destination_.data; }
  int64_t dst_offset_bytes() const { return dst_offset_bytes_; }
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
  core::ByteRange src_range_;
  core::ByteRange dst_range_;
  Mapping source_;
  Mapping destination_;
};

} // namespace reaxis::measure

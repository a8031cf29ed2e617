// Memory between two pages that fault. Sanitizers do not see what generated code touches.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace reaxis::test {

/// Which guard page a buffer lies against, and how far from it.
struct Placement {
  enum class Against { front, back };

  Against against = Against::back;
  int64_t gap_bytes = 0;
};

class GuardedBuffer {
public:
  /// Zeroed. A page takes up memory only once it is touched.
  explicit GuardedBuffer(int64_t bytes, Placement placement = {});
  GuardedBuffer(const GuardedBuffer &) = delete;
  GuardedBuffer &operator=(const GuardedBuffer &) = delete;
  ~GuardedBuffer();

  std::byte *data() const { return bytes_.data(); }
  std::span<std::byte> bytes() const { return bytes_; }
  /// All that lies between the guard pages, which includes `bytes()`.
  std::span<std::byte> pages() const { return pages_; }
  /// Makes any write fault.
  void make_read_only() const;

private:
  std::span<std::byte> pages_;
  std::span<std::byte> bytes_;
};

} // namespace reaxis::test

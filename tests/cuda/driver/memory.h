// The devices' memory, at addresses where the host has none.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace reaxis::test::gpu {

struct Allocation {
  Allocation(uint64_t address, size_t bytes, int device);
  ~Allocation();
  Allocation(const Allocation &) = delete;
  Allocation &operator=(const Allocation &) = delete;

  uint64_t address;
  size_t bytes;
  int device; ///< -1 if it is managed, and so every device's.
  std::byte *storage;
  uint64_t first_allowed, end_allowed; ///< For kernels.
};

class Memory {
public:
  /// Addresses are never used again, and have a gap between them.
  uint64_t reserve(size_t bytes);
  Allocation &allocate(uint64_t address, size_t bytes, int device);
  void free(uint64_t address);

  /// Null if none holds `address`.
  Allocation *find(uint64_t address) const;
  /// Throws unless one holds them all.
  std::byte *locate(uint64_t address, size_t bytes) const;
  size_t allocation_count() const { return allocations_.size(); }

private:
  uint64_t next_address_ = uint64_t{1} << 56;
  std::map<uint64_t, std::unique_ptr<Allocation>> allocations_;
};

} // namespace reaxis::test::gpu

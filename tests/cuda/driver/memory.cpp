#include "tests/cuda/driver/memory.h"

#include "tests/cuda/driver/ptx.h"

#include <cstring>
#include <sys/mman.h>
#include <utility>

namespace reaxis::test::gpu {

Allocation::Allocation(uint64_t address, size_t bytes, int device)
    : address(address), bytes(bytes), device(device),
      storage(static_cast<std::byte *>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      first_allowed(address), end_allowed(address + bytes) {
  if (storage == MAP_FAILED)
    throw std::bad_alloc();
  // New memory holds no zeros. The rest of a large piece takes up none until it is touched.
  std::memset(storage, 0xcd, std::min<size_t>(bytes, 1 << 20));
}

Allocation::~Allocation() { munmap(storage, bytes); }

uint64_t Memory::reserve(size_t bytes) {
  constexpr uint64_t grain = 256;
  return std::exchange(next_address_, next_address_ + (bytes / grain + 2) * grain);
}

Allocation &Memory::allocate(uint64_t address, size_t bytes, int device) {
  return *(allocations_[address] = std::make_unique<Allocation>(address, bytes, device));
}

void Memory::free(uint64_t address) {
  if (allocations_.erase(address) == 0)
    throw Fault("memory was freed that is not allocated");
}

Allocation *Memory::find(uint64_t address) const {
  const auto above = allocations_.upper_bound(address);
  Allocation *nearest = above == allocations_.begin() ? nullptr : std::prev(above)->second.get();
  return nearest && address - nearest->address < nearest->bytes ? nearest : nullptr;
}

std::byte *Memory::locate(uint64_t address, size_t bytes) const {
  const Allocation *holder = find(address);
  if (!holder || address + bytes > holder->address + holder->bytes)
    throw Fault("a copy reaches outside its allocation");
  return holder->storage + (address - holder->address);
}

} // namespace reaxis::test::gpu

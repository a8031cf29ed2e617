#include "tools/measure/buffers.h"

#include "runtime/core/kernel/target.h"
#include "runtime/core/support/error.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace reaxis::measure {
namespace {

constexpr int64_t huge_page_bytes = 2 << 20;

int64_t round_up_to_huge_page(int64_t bytes) {
  return (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
}

#if defined(__x86_64__)
/// Intel's CPUs run the older instruction one line at a time, which is many times slower.
[[gnu::target("clflushopt")]] void flush(std::byte *data, int64_t bytes) {
  const bool overlaps = __builtin_cpu_supports("clflushopt");
  for (int64_t offset = 0; offset < bytes; offset += core::cache_line_bytes)
    overlaps ? _mm_clflushopt(data + offset) : _mm_clflush(data + offset);
  _mm_mfence();
}
#else
void flush(std::byte *data, int64_t bytes) {
  for (int64_t offset = 0; offset < bytes; offset += core::cache_line_bytes)
    asm volatile("dc civac, %0" : : "r"(data + offset) : "memory");
  asm volatile("dsb ish" : : : "memory");
}
#endif

} // namespace

bool Buffers::Mapping::resize(int64_t bytes) {
  if (mapped && bytes <= capacity_bytes) {
    used_bytes = bytes;
    return false;
  }
  release();
  const int64_t capacity = round_up_to_huge_page(bytes);
  void *memory = mmap(nullptr, capacity + huge_page_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    core::fail(core::Fault::unavailable, "cannot map ", bytes, " bytes: ", std::strerror(errno));
  mapped = memory;
  data = reinterpret_cast<std::byte *>(round_up_to_huge_page(reinterpret_cast<intptr_t>(memory)));
  used_bytes = bytes;
  capacity_bytes = capacity;
  madvise(data, capacity, MADV_HUGEPAGE);
  return true;
}

void Buffers::Mapping::release() {
  if (mapped)
    munmap(mapped, capacity_bytes + huge_page_bytes);
  mapped = nullptr;
}

void Buffers::fit(const core::Request &request, std::span<const int64_t> extents) {
  const core::Layout source(request.input(), extents);
  const core::Layout destination(request.output(), extents);
  const int64_t src_bytes = source.element_count() * source.element_bytes();
  const int64_t dst_bytes = destination.element_count() * destination.element_bytes();
  src_range_ = core::byte_range(source);
  dst_range_ = core::byte_range(destination);

  // The buffers are touched, so asking for too much would get the process killed.
  const int64_t memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const int64_t largest_bytes = std::max({src_range_.span_bytes, src_bytes, dst_range_.span_bytes});
  if (largest_bytes > memory_bytes / 3)
    core::fail(core::Fault::input, "a tensor of ", largest_bytes,
               " bytes is too large to measure in this machine's ", memory_bytes, " of memory");

  traffic_bytes_ = src_bytes + dst_bytes;
  const int64_t copy_bytes = traffic_bytes_ / 2;
  if (source_.resize(std::max(src_range_.span_bytes, copy_bytes))) {
    auto *words = reinterpret_cast<uint64_t *>(source_.data);
    for (int64_t index = 0; index < source_.capacity_bytes / 8; ++index)
      words[index] = source_word(index);
  }
  // The extra line lets a check see a write past the end.
  if (destination_.resize(std::max(dst_range_.span_bytes, copy_bytes) + dst_offset_bytes_ +
                          core::cache_line_bytes))
    std::memset(destination_.data, 0, destination_.capacity_bytes);
}

void Buffers::poison_destination() const {
  std::memset(destination_.data, static_cast<int>(poison), destination_.used_bytes);
}

void Buffers::evict() const {
  flush(source_.data, source_.used_bytes);
  flush(destination_.data, destination_.used_bytes);
}

} // namespace reaxis::measure

#include "tools/measure/buffers.h"

#include "runtime/core/kernel/target.h"
#include "runtime/core/request/normalise.h"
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

/// Of the source, leaving out what a slice drops, and counting nothing twice.
int64_t count_read_bytes(const core::Request &request, std::span<const int64_t> symbols) {
  const auto total = static_cast<double>(core::Layout(request.input(), symbols).total_bytes());
  double read = 0;
  for (const core::Stage &stage : core::normalise(request).stages) {
    const auto value_of = [&](const core::Formula &formula) { return evaluate(formula, symbols); };
    if (stage.reads.buffer != core::source_buffer ||
        std::ranges::any_of(stage.guards, [](int64_t guard) { return guard <= 0; }, value_of))
      continue;
    std::vector<int64_t> own(stage.extents.size());
    std::ranges::transform(stage.extents, own.begin(), value_of);
    auto bytes = static_cast<double>(stage.problem.src_element_bytes);
    for (const core::Loop &loop : stage.problem.all_loops())
      if (loop.src_stride_bytes != 0)
        bytes *= static_cast<double>(evaluate(loop.extent, own.empty() ? symbols : own));
    read += bytes;
  }
  return static_cast<int64_t>(std::min(read, total));
}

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
  if (request.call_stride_count() > 0)
    core::fail(core::Fault::input, "to time a request, give a number for each '?' stride");
  core::SymbolValues storage;
  const std::span<const int64_t> symbols = request.symbols().evaluate(extents, storage);
  const core::Layout source(request.input(), symbols);
  const core::Layout destination(request.output(), symbols);
  const int64_t src_bytes = source.total_bytes(), dst_bytes = destination.total_bytes();
  src_range_ = core::byte_range(source);
  dst_range_ = core::byte_range(destination);

  // The buffers are touched, so asking for too much would get the process killed.
  const int64_t memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const int64_t largest_bytes = std::max({src_range_.span_bytes, src_bytes, dst_range_.span_bytes});
  if (largest_bytes > memory_bytes / 3)
    core::fail(core::Fault::input, "a tensor of ", largest_bytes,
               " bytes is too large to measure in this machine's ", memory_bytes, " of memory");

  traffic_bytes_ = count_read_bytes(request, symbols) + dst_bytes;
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

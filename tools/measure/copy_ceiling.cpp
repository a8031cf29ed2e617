#include "tools/measure/copy_ceiling.h"

#include "runtime/core/kernel/target.h"
#include "runtime/os/team.h"

#include <algorithm>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace reaxis::measure {
namespace {

using core::cache_line_bytes;

/// Both pointers are aligned to a cache line.
using CopyFunction = void (*)(std::byte *dst, const std::byte *src, int64_t bytes);

void copy_with_memcpy(std::byte *dst, const std::byte *src, int64_t bytes) {
  std::memcpy(dst, src, bytes);
}

enum class Stores { ordinary, streaming };

/// Inlined into a caller for each ISA, which decides the width of the vectors that move a line.
template <Stores stores>
[[gnu::always_inline]] inline void copy_lines(std::byte *dst, const std::byte *src, int64_t bytes) {
  using Line [[gnu::vector_size(cache_line_bytes), gnu::aligned(cache_line_bytes)]] = uint64_t;
  const int64_t lines = bytes / cache_line_bytes;
  auto *to = reinterpret_cast<Line *>(dst);
  const auto *from = reinterpret_cast<const Line *>(src);
#pragma GCC unroll 4
  for (int64_t line = 0; line < lines; ++line) {
    if constexpr (stores == Stores::streaming)
      __builtin_nontemporal_store(from[line], to + line);
    else
      to[line] = from[line];
    asm volatile("" : : : "memory"); // Keeps the loop from becoming a call to memcpy.
  }
#if defined(__x86_64__)
  if constexpr (stores == Stores::streaming)
    _mm_sfence();
#endif
  if (const int64_t rest = bytes % cache_line_bytes)
    std::memcpy(to + lines, from + lines, rest);
}

#if defined(__x86_64__)
template <Stores stores>
[[gnu::target("avx512f"), clang::min_vector_width(512)]] void
copy_lines_avx512(std::byte *dst, const std::byte *src, int64_t bytes) {
  copy_lines<stores>(dst, src, bytes);
}

template <Stores stores>
[[gnu::target("avx2")]] void copy_lines_avx2(std::byte *dst, const std::byte *src, int64_t bytes) {
  copy_lines<stores>(dst, src, bytes);
}
#endif

template <Stores stores>
CopyFunction widest_line_copy() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f"))
    return copy_lines_avx512<stores>;
  if (__builtin_cpu_supports("avx2"))
    return copy_lines_avx2<stores>;
#endif
  return copy_lines<stores>;
}

/// Each member of `team` copies an equal share.
Contender copy_together(os::Team &team, CopyFunction copy, const Buffers &buffers) {
  const int64_t bytes = buffers.traffic_bytes() / 2;
  const int64_t share = (bytes / team.size() / cache_line_bytes + 1) * cache_line_bytes;
  const os::Team::Work copy_share = [=, &buffers](int member) {
    if (const int64_t begin = member * share; begin < bytes)
      copy(buffers.aligned_destination() + begin, buffers.source() + begin,
           std::min(share, bytes - begin));
  };
  return repeating([&team, copy_share] { team.run(copy_share); });
}

} // namespace

Timings time_beside_copy(std::span<const Contender> contenders, const Buffers &buffers, int threads,
                         const TimingOptions &options) {
  constexpr int64_t always_worth_threads_bytes = 4 << 20;
  const int64_t bytes = buffers.traffic_bytes() / 2;
  std::byte *dst = buffers.aligned_destination();
  const std::byte *src = buffers.source();

  os::Team team(threads);
  std::vector<Contender> all(contenders.begin(), contenders.end());
  for (const CopyFunction copy : {&copy_with_memcpy, widest_line_copy<Stores::ordinary>(),
                                  widest_line_copy<Stores::streaming>()}) {
    if (threads > 1)
      all.push_back(copy_together(team, copy, buffers));
    if (threads == 1 || bytes < always_worth_threads_bytes)
      all.push_back(repeating([=] { copy(dst, src, bytes); }));
  }

  std::vector<std::vector<double>> samples = sample_seconds(all, options);
  std::vector<double> seconds(samples.size());
  std::ranges::transform(samples, seconds.begin(), median);
  const double copy_seconds = std::ranges::min(std::span(seconds).subspan(contenders.size()));
  seconds.resize(contenders.size());
  return {copy_seconds, seconds, spread(samples.front())};
}

} // namespace reaxis::measure

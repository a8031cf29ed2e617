#include "tools/measure/copy_ceiling.h"

#include "runtime/core/kernel/target.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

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

/// Threads that each copy an equal share. Like a well-made pool they spin between calls that follow
/// closely, and otherwise sleep, which leaves the cores to the other contenders.
class Team {
public:
  Team(const Buffers &buffers, int threads) : buffers_(buffers), threads_(threads) {
    for (int member = 1; member < threads; ++member)
      helpers_.emplace_back([this, member] { serve(member); });
  }

  ~Team() { start(nullptr); }

  void run(CopyFunction copy) {
    start(copy);
    copy_share(0);
    while (unfinished_ != 0)
      std::this_thread::yield();
  }

private:
  void start(CopyFunction copy) {
    copy_ = copy;
    unfinished_ = threads_ - 1;
    ++round_;
    round_.notify_all();
  }

  void serve(int member) {
    constexpr double spin_seconds = 100e-6;
    for (int served = 0;; ++served) {
      for (const Stopwatch idle; round_ == served;)
        if (idle.seconds() > spin_seconds)
          round_.wait(served);
      if (!copy_)
        return;
      copy_share(member);
      --unfinished_;
    }
  }

  void copy_share(int member) const {
    const int64_t bytes = buffers_.traffic_bytes() / 2;
    const int64_t share = (bytes / threads_ / cache_line_bytes + 1) * cache_line_bytes;
    const int64_t begin = member * share;
    if (begin < bytes)
      copy_(buffers_.aligned_destination() + begin, buffers_.source() + begin,
            std::min(share, bytes - begin));
  }

  const Buffers &buffers_;
  int threads_;
  CopyFunction copy_ = nullptr; ///< Null tells the helpers to leave.
  std::atomic<int> round_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::vector<std::jthread> helpers_;
};

} // namespace

Timings time_beside_copy(std::span<const Contender> contenders, const Buffers &buffers, int threads,
                         const TimingOptions &options) {
  constexpr int64_t always_worth_threads_bytes = 4 << 20;
  const int64_t bytes = buffers.traffic_bytes() / 2;
  std::byte *dst = buffers.aligned_destination();
  const std::byte *src = buffers.source();

  Team team(buffers, threads);
  std::vector<Contender> all(contenders.begin(), contenders.end());
  for (const CopyFunction copy : {&copy_with_memcpy, widest_line_copy<Stores::ordinary>(),
                                  widest_line_copy<Stores::streaming>()}) {
    if (threads > 1)
      all.push_back(repeating([&team, copy] { team.run(copy); }));
    if (threads == 1 || bytes < always_worth_threads_bytes)
      all.push_back(repeating([=] { copy(dst, src, bytes); }));
  }

  std::vector<double> seconds = median_seconds(all, options);
  const double copy_seconds = std::ranges::min(std::span(seconds).subspan(contenders.size()));
  seconds.resize(contenders.size());
  return {copy_seconds, seconds};
}

} // namespace reaxis::measure

#include "compiler/tuner/trial.h"

#include "runtime/core/kernel/footprint.h"
#include "runtime/core/kernel/target.h"
#include "runtime/core/support/error.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cmath>

namespace reaxis::compiler {

namespace {

constexpr size_t huge_page_bytes = 2 << 20;
constexpr double min_sample_seconds = 200e-6;

/// Sizes a buffer for `bytes`, with a line to spare in which an overrun would show.
size_t count_words(int64_t bytes) {
  if (bytes / sysconf(_SC_PAGESIZE) > sysconf(_SC_PHYS_PAGES) / 3)
    core::fail(core::Fault::unavailable, "tune: a tensor that spans ", bytes,
               " bytes is too large to time in this machine's memory");
  return (bytes + core::cache_line_bytes) / 8;
}

} // namespace

void Trial::Free::operator()(uint64_t *words) const { std::free(words); }

Trial::Buffer::Buffer(int64_t bytes) : word_count(count_words(bytes)) {
  const size_t size = (8 * word_count / huge_page_bytes + 1) * huge_page_bytes;
  words.reset(static_cast<uint64_t *>(std::aligned_alloc(huge_page_bytes, size)));
  if (!words)
    core::fail(core::Fault::unavailable, "tune: out of memory for a tensor of ", bytes, " bytes");
  madvise(words.get(), size, MADV_HUGEPAGE);
}

void Trial::Buffer::fill(uint64_t seed, bool for_arithmetic) {
  core::fill_for_trial({words.get(), word_count}, seed, for_arithmetic);
}

Trial::Trial(const core::Problem &problem, const core::TrialCall &call,
             core::KernelFunction reference)
    : extents_(call.extents.empty() ? typical_extents(problem) : call.extents),
      dst_offset_bytes_(call.dst_offset_bytes), team_(int(call.threads)),
      src_(core::span_bytes(problem, core::Side::src, extents_)),
      dst_(dst_offset_bytes_ + core::span_bytes(problem, core::Side::dst, extents_)),
      operands_(longest_operand_bytes(problem, extents_)),
      has_arithmetic_(problem.epilogue.has_value()) {
  factors_ = trial_factors(problem);
  src_.fill(1, has_arithmetic_);
  operands_.fill(2, has_arithmetic_);
  expected_hash_ = hash_result(reference);
}

void Trial::run(core::KernelFunction kernel) {
  std::array<const void *, core::max_operands> operands;
  operands.fill(operands_.words.get());
  const core::KernelParams params{extents_.data(), factors_.data(), 0, operands.data()};
  const auto run_tasks = [&](int64_t first, int64_t end) {
    return kernel(src_.words.get(),
                  reinterpret_cast<std::byte *>(dst_.words.get()) + dst_offset_bytes_, &params,
                  first, end);
  };
  if (team_.size() == 1) {
    run_tasks(0, core::all_tasks);
    return;
  }
  const int64_t tasks = run_tasks(0, 0), shares = core::shares_per_thread * team_.size();
  std::atomic<int64_t> next = 0;
  team_.run([&](int) {
    for (int64_t share; (share = next++) < shares;)
      run_tasks(tasks * share / shares, tasks * (share + 1) / shares);
  });
}

uint64_t Trial::hash_result(core::KernelFunction kernel) {
  dst_.fill(uint64_t{1} << 40, has_arithmetic_);
  run(kernel);
  return XXH3_64bits(dst_.words.get(), 8 * dst_.word_count);
}

bool Trial::is_correct(core::KernelFunction kernel) {
  return hash_result(kernel) == expected_hash_;
}

double Trial::time_seconds(core::KernelFunction kernel) {
  using Clock = std::chrono::steady_clock;
  for (;; calls_per_sample_ *= 2) {
    const Clock::time_point start = Clock::now();
    for (int64_t call = 0; call < calls_per_sample_; ++call)
      run(kernel);
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (seconds >= min_sample_seconds)
      return seconds / calls_per_sample_;
  }
}

} // namespace reaxis::compiler

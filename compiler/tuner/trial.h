// Runs candidate kernels for one Problem on buffers of its real size.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/kernel/trial_data.h"
#include "runtime/os/team.h"

#include <memory>

namespace reaxis::compiler {

class Trial {
public:
  /// Takes the result of `reference` as right.
  Trial(const core::Problem &problem, const core::TrialCall &call, core::KernelFunction reference);

  bool is_aligned() const { return dst_offset_bytes_ % core::cache_line_bytes == 0; }
  /// Whether `kernel` leaves the destination, gaps included, as the reference does.
  bool is_correct(core::KernelFunction kernel);
  /// The time of one call, from enough calls for the clock to be accurate.
  double time_seconds(core::KernelFunction kernel);

private:
  struct Free {
    void operator()(uint64_t *words) const;
  };
  struct Buffer {
    explicit Buffer(int64_t bytes);
    /// With the same pseudo-random bytes for the same seed.
    void fill(uint64_t seed, bool for_arithmetic);

    size_t word_count;
    std::unique_ptr<uint64_t[], Free> words;
  };

  void run(core::KernelFunction kernel);
  uint64_t hash_result(core::KernelFunction kernel);

  std::vector<int64_t> extents_;
  std::vector<double> factors_;
  int64_t dst_offset_bytes_;
  os::Team team_;
  Buffer src_;
  Buffer dst_;
  Buffer operands_; ///< They all read it.
  bool has_arithmetic_;
  uint64_t expected_hash_;
  int64_t calls_per_sample_ = 1;
};

} // namespace reaxis::compiler

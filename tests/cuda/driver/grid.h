#pragma once

#include "tests/cuda/driver/controls.h"
#include "tests/cuda/driver/memory.h"
#include "tests/cuda/driver/ptx.h"

namespace reaxis::test::gpu {

struct Launch {
  const Kernel &kernel;
  int device;
  uint64_t blocks, threads;
  std::vector<std::byte> parameters;
  uint64_t sampled_blocks; ///< As for test_driver_sample.
};

/// Runs one block after another, and in each one warp after another as far as the next barrier.
void run_grid(const Launch &launch, const Memory &memory, TestDriverCounts &counts);

} // namespace reaxis::test::gpu

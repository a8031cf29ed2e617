// Runs plans for a GPU on the host's tensors, under NVIDIA's driver or the test driver.

#pragma once

#include "runtime/cuda/driver/memory.h"
#include "tests/cuda/driver/controls.h"

#include <reaxis/reaxis.hpp>

#include <dlfcn.h>

namespace reaxis::test {

/// A function of controls.h, which is null under a real driver.
#define TEST_DRIVER(function)                                                                      \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function))

/// Calls a function of the driver's that the product has no use for, and returns its status.
template <typename... Arguments>
int call_driver(const char *name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(cuda::find_driver_function(name))(arguments...);
}

/// A copy of some bytes in a GPU's memory, as aligned as they are, with nothing usable around it.
class Twin {
public:
  Twin(std::span<const std::byte> original, int device_index = 0);

  /// Where a byte of the original is on the GPU.
  std::byte *of(const void *address) const;
  /// Waits for the default stream. Throws if anything was written beside the copy.
  void copy_back() const;

private:
  std::span<const std::byte> original_;
  size_t front_bytes_;
  cuda::DeviceBuffer buffer_;
};

/// Runs `plan`, which is for GPU 0, on twins of the two tensors.
void run_on_twins(const Plan &plan, const void *src, void *dst, const Call &call = {});

} // namespace reaxis::test

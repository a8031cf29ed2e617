// PTX, and the modules that the driver has made of it.
//
// A queued kernel or a captured graph may outlive its plan, and unloading may break another
// thread's capture. So a module stays until `unload_unused`, and equal PTX shares one.

#pragma once

#include "runtime/cuda/driver/device.h"

#include <atomic>
#include <memory>
#include <vector>

namespace reaxis::cuda {

struct LoadedModule {
  const Device &device;
  uint64_t context_id;
  Module handle = nullptr;
  std::vector<Function> functions;
  Address data = 0;
  std::string refusal; ///< Why the driver will not have the PTX, which is never offered again.
  mutable std::atomic<bool> was_captured = false;
  std::unique_ptr<const LoadedModule> next;
};

class Image : public std::enable_shared_from_this<Image> {
public:
  /// It calls no driver. With no `entries`, it holds only an array of data.
  static std::shared_ptr<const Image> of(std::string ptx, std::vector<std::string> entries);
  /// Bytes for kernels to read, which thus reach a device with no copy that would need a stream.
  static std::shared_ptr<const Image> of_data(std::span<const std::byte> bytes);

  Image(std::string ptx, std::vector<std::string> entries)
      : ptx_(std::move(ptx)), entries_(std::move(entries)) {}
  ~Image() { delete modules_.load(); }

  /// Null if it is not loaded in that context. It takes no lock.
  const LoadedModule *find(uint64_t context_id) const;
  /// Loads it unless it is, even while a stream is captured.
  const LoadedModule &load(const CurrentDevice &current, uint64_t context_id) const;

private:
  friend void unload_unused();

  std::string ptx_;
  std::vector<std::string> entries_;
  mutable std::atomic<const LoadedModule *> modules_ = nullptr;
};

/// Whether so many are loaded that only a caller who insists should add more.
bool are_modules_full();

/// Waits for the devices, and unloads what no plan holds and no graph has captured.
void unload_unused();

} // namespace reaxis::cuda

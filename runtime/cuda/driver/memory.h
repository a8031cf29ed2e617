// Memory and clocks for tuning and for programs. They wait for the device, so no plan's call uses
// them.

#pragma once

#include "runtime/cuda/driver/device.h"

#include <functional>
#include <span>

namespace reaxis::cuda {

/// Aligned to 256 bytes.
class DeviceBuffer {
public:
  DeviceBuffer(const Device &device, size_t bytes);
  DeviceBuffer(const Device &device, std::span<const std::byte> contents);
  ~DeviceBuffer();
  DeviceBuffer(const DeviceBuffer &) = delete;
  DeviceBuffer &operator=(const DeviceBuffer &) = delete;

  /// Not for the host to follow.
  std::byte *data() const { return reinterpret_cast<std::byte *>(address_); }
  Address address() const { return address_; }

  /// Both come after all that the default stream holds.
  void upload(std::span<const std::byte> from, size_t offset_bytes = 0) const;
  void download(std::span<std::byte> to, size_t offset_bytes = 0) const;

private:
  const Device &device_;
  Address address_ = 0;
};

/// How long the device takes over what `enqueue` puts on the default stream.
double time_on_device(const Device &device, const std::function<void()> &enqueue);

} // namespace reaxis::cuda

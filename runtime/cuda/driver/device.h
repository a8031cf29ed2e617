#pragma once

#include "runtime/core/kernel/target.h"
#include "runtime/cuda/driver/driver.h"

namespace reaxis::cuda {

/// A GPU, with the primary context that PyTorch and CuPy use too. That is retained for good.
class Device {
public:
  /// Throws a Fault::unavailable if there is no such GPU, or it is too old.
  static const Device &get(int index);

  int index() const { return index_; }
  Context context() const { return context_; }
  const core::Target &target() const { return target_; }
  std::string name() const;
  int attribute(Attribute which) const;

private:
  explicit Device(int index);

  int index_;
  int handle_ = 0;
  Context context_ = nullptr;
  core::Target target_;
};

/// Makes a device's context current on this thread, for as long as it lives.
class CurrentDevice {
public:
  explicit CurrentDevice(const Device &device);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice &) = delete;
  CurrentDevice &operator=(const CurrentDevice &) = delete;

  /// It changes if the host resets the device, which also drops all modules.
  uint64_t context_id() const;

  const Driver &calls;
  const Device &device;

private:
  bool was_pushed_ = false;
};

/// The driver refuses many calls while any stream is captured, unless the thread has this mode.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Driver &calls) : calls_(calls) {
    calls.exchange_capture_mode.unchecked(&mode_);
  }
  ~RelaxedCapture() { calls_.exchange_capture_mode.unchecked(&mode_); }

private:
  const Driver &calls_;
  CaptureMode mode_ = CaptureMode::relaxed;
};

} // namespace reaxis::cuda

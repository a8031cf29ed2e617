#include "runtime/cuda/driver/device.h"

#include "runtime/core/support/error.h"

#include <array>
#include <atomic>
#include <memory>

namespace reaxis::cuda {

const Device &Device::get(int index) {
  static constinit std::array<std::atomic<const Device *>, 64> devices{};
  int count = 0;
  driver().count_devices(&count);
  count = std::min(count, int(devices.size()));
  if (index < 0 || index >= count)
    core::fail(core::Fault::unavailable, "there is no CUDA device ", index, "; this process sees ",
               count);
  const Device *known = devices[index].load(std::memory_order_acquire);
  if (!known)
    if (std::unique_ptr<Device> made(new Device(index));
        devices[index].compare_exchange_strong(known, made.get()))
      known = made.release();
  return *known;
}

Device::Device(int index) : index_(index) {
  driver().get_device(&handle_, index);
  const int capability = 10 * attribute(Attribute::major) + attribute(Attribute::minor);
  if (capability < core::gpu_levels[0])
    core::fail(core::Fault::unavailable, "CUDA device ", index, ", ", name(), ", is sm_",
               capability, ", and Reaxis needs sm_", core::gpu_levels[0], " or later");
  target_ = core::gpu_target(capability);
  driver().retain_primary_context(&context_, handle_);
}

std::string Device::name() const {
  std::array<char, 256> text{};
  driver().get_device_name(text.data(), int(text.size()) - 1, handle_);
  return text.data();
}

int Device::attribute(Attribute which) const {
  int value = 0;
  driver().get_attribute(&value, which, handle_);
  return value;
}

CurrentDevice::CurrentDevice(const Device &device) : calls(driver()), device(device) {
  Context current = nullptr;
  calls.get_current_context(&current);
  if (current != device.context()) {
    calls.push_context(device.context());
    was_pushed_ = true;
  }
}

CurrentDevice::~CurrentDevice() {
  if (Context popped = nullptr; was_pushed_)
    calls.pop_context.unchecked(&popped);
}

uint64_t CurrentDevice::context_id() const {
  unsigned long long id = 0;
  calls.get_context_id(device.context(), &id);
  return id;
}

} // namespace reaxis::cuda

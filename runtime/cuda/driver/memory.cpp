#include "runtime/cuda/driver/memory.h"

#include <memory>

namespace reaxis::cuda {

DeviceBuffer::DeviceBuffer(const Device &device, size_t bytes) : device_(device) {
  CurrentDevice(device).calls.allocate(&address_, std::max<size_t>(bytes, 1));
}

DeviceBuffer::DeviceBuffer(const Device &device, std::span<const std::byte> contents)
    : DeviceBuffer(device, contents.size()) {
  upload(contents);
}

DeviceBuffer::~DeviceBuffer() {
  try {
    CurrentDevice(device_).calls.free(address_);
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the context is lost already.
  }
}

void DeviceBuffer::upload(std::span<const std::byte> from, size_t offset_bytes) const {
  if (!from.empty())
    CurrentDevice(device_).calls.upload(address_ + offset_bytes, from.data(), from.size());
}

void DeviceBuffer::download(std::span<std::byte> to, size_t offset_bytes) const {
  if (!to.empty())
    CurrentDevice(device_).calls.download(to.data(), address_ + offset_bytes, to.size());
}

double time_on_device(const Device &device, const std::function<void()> &enqueue) {
  const CurrentDevice current(device);
  const auto make_event = [&] {
    Event event = nullptr;
    current.calls.create_event(&event, 0);
    return std::unique_ptr<OpaqueEvent, Status (*)(Event)>(event,
                                                           current.calls.destroy_event.unchecked);
  };
  const auto start = make_event(), stop = make_event();
  current.calls.record_event(start.get(), nullptr);
  enqueue();
  current.calls.record_event(stop.get(), nullptr);
  current.calls.wait_for_event(stop.get());
  float milliseconds = 0;
  current.calls.get_milliseconds(&milliseconds, start.get(), stop.get());
  return 1e-3 * milliseconds;
}

} // namespace reaxis::cuda

#include "tests/cuda/gpu.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"

#include <algorithm>

namespace reaxis::test {
namespace {

/// A real GPU faults only far outside an allocation, so a test looks at these instead.
constexpr size_t margin_bytes = 256;
const std::vector<std::byte> margin(margin_bytes, std::byte{0x6b});

std::span<const std::byte> bytes_of(const void *origin, const core::TensorType &type,
                                    std::span<const int64_t> symbols) {
  const core::ByteRange range = byte_range(core::Layout(type, symbols));
  return {static_cast<const std::byte *>(origin) + range.lowest_offset_bytes,
          size_t(range.span_bytes)};
}

} // namespace

Twin::Twin(std::span<const std::byte> original, int device_index)
    : original_(original), front_bytes_(margin_bytes + uintptr_t(original.data()) % margin_bytes),
      buffer_(cuda::Device::get(device_index), front_bytes_ + original.size() + margin_bytes) {
  buffer_.upload(margin, front_bytes_ - margin_bytes);
  buffer_.upload(original, front_bytes_);
  buffer_.upload(margin, front_bytes_ + original.size());
  static const auto restrict = TEST_DRIVER(test_driver_restrict);
  if (restrict)
    restrict(buffer_.address() + front_bytes_, original.size());
}

std::byte *Twin::of(const void *address) const {
  return buffer_.data() + front_bytes_ +
         (static_cast<const std::byte *>(address) - original_.data());
}

void Twin::copy_back() const {
  buffer_.download({const_cast<std::byte *>(original_.data()), original_.size()}, front_bytes_);
  std::vector<std::byte> found(margin_bytes);
  for (const size_t offset : {front_bytes_ - margin_bytes, front_bytes_ + original_.size()})
    if (buffer_.download(found, offset); found != margin)
      throw std::runtime_error("a kernel wrote beside its destination");
}

void run_on_twins(const Plan &plan, const void *src, void *dst, const Call &call) {
  std::span<const std::byte> from, to;
  try {
    const core::Request request = core::parse_request(plan.request().text());
    core::SymbolValues storage;
    const std::span<const int64_t> symbols = request.symbols().evaluate(call.extents, storage);
    from = bytes_of(src, request.input(), symbols);
    to = bytes_of(dst, request.output(), symbols);
  } catch (const core::Error &) {
    return plan(src, dst, call); // It is for the plan to refuse.
  }
  if (to.empty())
    return plan(src, dst, call);
  const bool meet = from.data() < to.data() + to.size() && to.data() < from.data() + from.size();
  const Twin written(meet ? std::span(std::min(from.data(), to.data()),
                                      std::max(from.data() + from.size(), to.data() + to.size()))
                          : to);
  const Twin read(from);
  plan((meet ? written : read).of(src), written.of(dst), call);
  written.copy_back();
}

} // namespace reaxis::test

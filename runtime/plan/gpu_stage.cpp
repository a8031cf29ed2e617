#include "runtime/plan/gpu_stage.h"

namespace reaxis::runtime {

GpuStage::~GpuStage() {
  for (const auto &slot : variants_)
    delete slot.load();
}

const std::shared_ptr<KernelSlot> &GpuStage::variant(core::Alignment alignment) const {
  alignment = {std::min(alignment.src_bytes, spec_.target.alignment.src_bytes),
               std::min(alignment.dst_bytes, spec_.target.alignment.dst_bytes)};
  auto &place = variants_[class_count * std::countr_zero(uint64_t(alignment.src_bytes)) +
                          std::countr_zero(uint64_t(alignment.dst_bytes))];
  const std::shared_ptr<KernelSlot> *known = place.load(std::memory_order_acquire);
  if (known)
    return *known;
  core::KernelSpec spec = spec_;
  spec.target.alignment = alignment;
  auto made =
      std::make_unique<std::shared_ptr<KernelSlot>>(KernelSlot::find(spec, use_tuning_).slot);
  return place.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

std::vector<std::shared_ptr<KernelSlot>> GpuStage::variants() const {
  std::vector<std::shared_ptr<KernelSlot>> slots;
  for (const auto &place : variants_)
    if (const std::shared_ptr<KernelSlot> *slot = place.load(std::memory_order_acquire))
      slots.push_back(*slot);
  return slots;
}

GpuConstants::GpuConstants(const core::Program &program) {
  std::vector<std::byte> all;
  offsets_bytes = pack_constants(program, all);
  if (!all.empty())
    image = cuda::Image::of_data(all);
}

} // namespace reaxis::runtime

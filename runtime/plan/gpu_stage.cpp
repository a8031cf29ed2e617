#include "runtime/plan/gpu_stage.h"

namespace reaxis::runtime {

core::Alignment usual_alignment(const core::Stage &stage) {
  const auto alignment_of = [](const core::Place &place) {
    int64_t bytes = core::max_alignment_bytes;
    while (bytes > 1 && !place.offset.divide_exactly(bytes))
      bytes /= 2;
    return bytes;
  };
  return {alignment_of(stage.reads), alignment_of(stage.writes)};
}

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
  auto made = std::make_unique<std::shared_ptr<KernelSlot>>(KernelSlot::find(spec, use_tuning_).slot);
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
  for (const core::Buffer &buffer : program.buffers) {
    offsets_bytes.push_back(all.size());
    all.insert(all.end(), buffer.contents.begin(), buffer.contents.end());
    all.resize(all.size() + -all.size() % core::max_alignment_bytes);
  }
  if (!all.empty())
    image = cuda::Image::of_data(all);
}

} // namespace reaxis::runtime

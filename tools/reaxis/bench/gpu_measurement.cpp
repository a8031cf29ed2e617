#include "tools/reaxis/bench/gpu_measurement.h"

#include "runtime/core/support/error.h"
#include "tools/measure/check.h"
#include "tools/reaxis/bench/contenders.h"

namespace reaxis::cli {
namespace {

/// The tensors of `host`, each at the same distance from an aligned address.
class Mirror {
public:
  Mirror(const cuda::Device &gpu, const measure::Buffers &host)
      : host_(host), src_(gpu, host.whole_source()), dst_(gpu, host.whole_destination().size()) {}

  const std::byte *source_origin() const {
    return src_.data() + (host_.source_origin() - host_.source());
  }
  std::byte *destination_origin() const {
    return dst_.data() + (host_.destination_origin() - host_.aligned_destination());
  }
  const cuda::DeviceBuffer &source() const { return src_; }
  const cuda::DeviceBuffer &destination() const { return dst_; }

  /// What seems to write to the host's destination.
  measure::Contender reflected(const measure::Contender &contender) const {
    return [this, contender](int64_t calls) {
      dst_.upload(host_.whole_destination());
      contender(calls);
      dst_.download(host_.whole_destination());
    };
  }

private:
  const measure::Buffers &host_;
  cuda::DeviceBuffer src_, dst_;
};

/// The driver's own copy, and a kernel that only loads and stores vectors.
std::vector<measure::Contender> list_copies(const cuda::Device &gpu, const Mirror &mirror,
                                            int64_t bytes) {
  const Plan plain(core::concat("bytes16[", bytes / 16, "]"),
                   {.ignore_tuning = true, .device = Device::cuda, .device_index = gpu.index()});
  std::vector<measure::Contender> copies = {measure::repeating([&gpu, &mirror, bytes] {
    cuda::CurrentDevice(gpu).calls.copy(mirror.destination().address(), mirror.source().address(),
                                        bytes, nullptr);
  })};
  if (bytes >= 16)
    copies.push_back(
        contender_for(plain, {}, {}, mirror.source().data(), mirror.destination().data()));
  return copies;
}

} // namespace

Measurement time_calls_on_gpu(const core::Request &request, std::span<const int64_t> extents,
                              const measure::Buffers &buffers,
                              const MeasurementSettings &settings) {
  const Plan plan(to_string(request), settings.options);
  const cuda::Device &gpu = cuda::Device::get(settings.options.device_index);
  const Mirror mirror(gpu, buffers);
  const OperandValues values(request, extents);
  const DeviceOperands on_device(gpu, values.operands);
  const auto writing = [&](const Plan &called, int64_t offset_bytes) {
    return contender_for(called, extents, on_device.operands, mirror.source_origin(),
                         mirror.destination_origin() + offset_bytes, &gpu);
  };

  std::vector<measure::Contender> contenders = {writing(plan, 0)};
  std::vector<measure::Contender> tiers = {mirror.reflected(contenders.front())};
  const bool time_generic = plan.tier() != Backend::generic && settings.time_generic;
  if (time_generic) {
    contenders.push_back(writing(
        Plan(plan.request(),
             {.backend = Backend::generic, .device = Device::cuda, .device_index = gpu.index()}),
        0));
    tiers.push_back(mirror.reflected(contenders.back()));
  }
  if (!measure::only_rearranges(request))
    tiers.push_back(contender_for(Plan(plan.request(), {.backend = Backend::generic}), extents,
                                  values.operands, buffers.source_origin(),
                                  buffers.destination_origin()));
  check_outputs(request, extents, buffers, tiers, false);
  if (settings.rival)
    contenders.push_back(writing(*settings.rival, 0));
  if (buffers.dst_offset_bytes() != 0)
    contenders.push_back(writing(plan, -buffers.dst_offset_bytes()));
  const size_t first_copy = contenders.size();
  std::ranges::copy(list_copies(gpu, mirror, buffers.traffic_bytes() / 2),
                    std::back_inserter(contenders));

  measure::TimingOptions timing = settings.timing;
  timing.clock = [&](const std::function<void()> &work) { return time_on_device(gpu, work); };
  std::optional<cuda::DeviceBuffer> filler;
  if (timing.make_cold) {
    // Reading four times the last cache leaves nothing else in it, and nothing to write back.
    const int64_t rows = gpu.attribute(cuda::Attribute::l2_bytes) / 256;
    filler.emplace(gpu, (rows + 1) * 1024);
    const Plan read(core::concat("f32[", rows / 64, ",64,256] sum(axis=1) sum(axis=0)"),
                    {.device = Device::cuda, .device_index = gpu.index()});
    timing.make_cold = [read, data = filler->data()] { read(data + 1024, data); };
  }
  const std::vector<std::vector<double>> samples = sample_seconds(contenders, timing);
  std::vector<double> seconds(samples.size());
  std::ranges::transform(samples, seconds.begin(), measure::median);
  return {.tier = plan.tier(),
          .stages = plan.stages(),
          .seconds = seconds.front(),
          .spread = measure::spread(samples.front()),
          .copy_seconds = std::ranges::min(std::span(seconds).subspan(first_copy)),
          .aligned_seconds = buffers.dst_offset_bytes() != 0
                                 ? std::optional(seconds[first_copy - 1])
                                 : std::nullopt,
          .generic_seconds = time_generic ? std::optional(seconds[1]) : std::nullopt,
          .rival_seconds =
              settings.rival ? std::optional(seconds[time_generic ? 2 : 1]) : std::nullopt};
}

} // namespace reaxis::cli

#include "runtime/cuda/tuner.h"

#include "runtime/core/kernel/trial_data.h"
#include "runtime/cuda/driver/memory.h"
#include "runtime/cuda/generic_kernel.h"
#include "runtime/format/hash.h"
#include "runtime/worker/compiler_client.h"

#include <chrono>

namespace reaxis::cuda {
namespace {

constexpr double least_sample_seconds = 500e-6;
constexpr int sample_count = 3;
/// A rival must gain this much, or noise would choose.
constexpr double least_gain = 1.02;

using Launch = std::function<void()>;

class DeviceTrial {
public:
  DeviceTrial(const Device &device, const core::KernelSpec &spec,
              const std::vector<int64_t> &extents)
      : spec_(spec), queue_(device, nullptr),
        extents_(extents.empty() ? choose_extents(spec.problem) : extents),
        factors_(trial_factors(spec.problem)),
        old_(draw(span_bytes(spec.problem, core::Side::dst, extents_), uint64_t{1} << 40)),
        src_(device, std::as_bytes(std::span<const uint64_t>(
                         draw(span_bytes(spec.problem, core::Side::src, extents_), 1)))),
        dst_(device, 8 * old_.size()),
        operand_(device, std::as_bytes(std::span<const uint64_t>(
                             draw(longest_operand_bytes(spec.problem, extents_), 2)))) {
    operands_.fill(operand_.data());
    const GenericKernel generic(spec.problem);
    expected_ = digest_result([&] { generic.launch(queue_, call()); });
  }

  /// Empty if the kernel does not serve these extents. Throws if its result is wrong.
  Launch check(const core::Kernel &kernel) {
    const CompiledKernel compiled(spec_, kernel);
    const std::optional<size_t> entry = compiled.choose_entry(call());
    if (!entry)
      return {};
    Launch launch = [this, compiled, entry] { compiled.launch(queue_, *entry, call()); };
    if (digest_result(launch) != expected_)
      core::fail(core::Fault::internal, "tune: the schedule '", kernel.schedule,
                 "' gives another result than the generic kernel");
    return launch;
  }

  double time_seconds(const Launch &launch) {
    for (;; calls_per_sample_ *= 2) {
      const double seconds = time_on_device(queue_.current().device, [&] {
        for (int call = 0; call < calls_per_sample_; ++call)
          launch();
      });
      if (seconds >= least_sample_seconds)
        return seconds / calls_per_sample_;
    }
  }

private:
  /// Rivals differ in the entry for aligned rows.
  static std::vector<int64_t> choose_extents(const core::Problem &problem) {
    std::vector<int64_t> extents = typical_extents(problem);
    for (int64_t &extent : extents)
      extent = std::bit_floor(uint64_t(extent));
    return extents;
  }

  std::vector<uint64_t> draw(int64_t bytes, uint64_t seed) const {
    std::vector<uint64_t> words(bytes / 8 + 8);
    core::fill_for_trial(words, seed, spec_.problem.epilogue.has_value());
    return words;
  }

  StageCall call() const {
    const auto skew = [](int64_t alignment) { return alignment % core::max_alignment_bytes; };
    return {src_.data() + skew(spec_.target.alignment.src_bytes),
            dst_.data() + skew(spec_.target.alignment.dst_bytes),
            {extents_.data(), factors_.data(), 0, operands_.data()}};
  }

  std::string digest_result(const Launch &launch) const {
    dst_.upload(std::as_bytes(std::span(old_)));
    launch();
    std::string result(8 * old_.size(), '\0');
    dst_.download(std::as_writable_bytes(std::span(result)));
    return runtime::digest(result);
  }

  const core::KernelSpec &spec_;
  Queue queue_;
  std::vector<int64_t> extents_;
  std::vector<double> factors_;
  std::vector<uint64_t> old_;
  DeviceBuffer src_, dst_, operand_;
  std::array<const void *, core::max_operands> operands_;
  std::string expected_;
  int calls_per_sample_ = 1;
};

} // namespace

core::Kernel tune(const Device &device, const core::KernelSpec &spec, double seconds,
                  const core::TrialCall &call,
                  const std::function<void(const runtime::Progress &)> &on_progress) {
  const auto start = std::chrono::steady_clock::now();
  core::Kernel best = runtime::tune(spec, seconds, {}, {});
  const std::vector<std::string> rivals = std::exchange(best.alternatives, {});
  DeviceTrial trial(device, spec, call.extents);
  Launch run_best = trial.check(best);
  if (!run_best)
    return best;
  runtime::Progress progress{.candidates_tried = 1};
  progress.best_seconds = progress.default_seconds = trial.time_seconds(run_best);
  const auto report = [&] {
    progress.elapsed_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    on_progress(progress);
    return progress.elapsed_seconds < seconds;
  };
  for (auto rival = rivals.begin(); report() && rival != rivals.end(); ++rival) {
    core::Kernel kernel = runtime::CompilerTurn().compile(
        {spec.problem, spec.target, core::BackendId::mlir, *rival}, core::Scope::all);
    ++progress.candidates_tried;
    const Launch run = trial.check(kernel);
    std::array<double, sample_count> gains{};
    for (double &gain : gains)
      gain = run ? trial.time_seconds(run_best) / trial.time_seconds(run) : 0;
    std::ranges::sort(gains);
    if (const double gain = gains[sample_count / 2]; gain >= least_gain) {
      progress.best_seconds /= gain;
      best = std::move(kernel);
      run_best = run;
    }
  }
  return best;
}

} // namespace reaxis::cuda

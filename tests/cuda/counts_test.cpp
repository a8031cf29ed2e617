// What the planner's kernels waste, by the test driver's counts. It prints the worst cases, and
// with REAXIS_TEST_VERBOSE set, all.

#include "tests/cuda/gpu.h"
#include "tools/measure/case_file.h"
#include "tools/measure/random_cases.h"
#include "tools/measure/timing.h"

#include "runtime/core/request/layout.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

constexpr uint64_t sampled_blocks = 12;

struct Figure {
  double value;
  std::string text;
};

/// Prints the worst of `figures`, which are the lowest with a `sign` of 1.
double summarise(const char *title, std::vector<Figure> figures, int sign) {
  std::ranges::sort(figures, {}, [&](const Figure &figure) { return sign * figure.value; });
  std::vector<double> values;
  for (const Figure &figure : figures) {
    if (values.size() < 3 || std::getenv("REAXIS_TEST_VERBOSE"))
      std::printf("  %.3f %s\n", figure.value, figure.text.c_str());
    values.push_back(figure.value);
  }
  const double mean = measure::geometric_mean(values);
  std::printf("%.4f is the geometric mean of %s, over %zu cases\n", mean, title, values.size());
  return mean;
}

void expect_little_waste(const std::vector<measure::Case> &cases) {
  std::vector<Figure> useful, passes;
  TEST_DRIVER(test_driver_sample)(sampled_blocks);
  for (const auto &[name, request] : cases) {
    const Plan plan(to_string(request), {.backend = Backend::mlir, .device = Device::cuda});
    const cuda::CurrentDevice current(cuda::Device::get(0));
    const cuda::DeviceBuffer src(current.device, core::Layout(request.input(), {}).total_bytes()),
        dst(current.device, core::Layout(request.output(), {}).total_bytes());
    TestDriverCounts counts;
    TEST_DRIVER(test_driver_counts)(&counts);
    plan(src.data(), dst.data());
    current.calls.synchronise_context();
    TEST_DRIVER(test_driver_counts)(&counts);
    const StageInfo stage = plan.stages().front();
    const std::string text = name + ": " + stage.problem + " " + stage.schedule;
    useful.push_back({double(counts.useful_bytes) / double(counts.sector_bytes), text});
    if (counts.shared_accesses > 0)
      passes.push_back({double(counts.shared_passes) / double(counts.shared_accesses), text});
  }
  TEST_DRIVER(test_driver_sample)(0);
  EXPECT_GE(summarise("the useful part of sectors", useful, 1), 0.95);
  EXPECT_LE(summarise("the passes of an access to shared memory", passes, -1), 1.1);
}

TEST(GpuCounts, Models) { expect_little_waste(measure::cases_from(CASE_FOLDER "/models.txt")); }

TEST(GpuCounts, Random) {
  const char *seed = std::getenv("REAXIS_TEST_SEED");
  expect_little_waste(measure::random_cases(200, seed ? std::stoi(seed) : 1));
}

} // namespace
} // namespace reaxis::test

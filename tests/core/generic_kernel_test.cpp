// Normalisation and the generic kernel together, against the reference.

#include "runtime/generic/generic_kernel.h"
#include "tests/support/run_stages.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace reaxis::test {
namespace {

using runtime::GenericKernel;

void check(const Case &c, Random &random, const SampleOptions &options = {}) {
  SCOPED_TRACE(c);
  const Sample sample(c, random, options);
  run_stages(sample, random, [](const core::Problem &problem) { return GenericKernel(problem); });
  ASSERT_EQ(sample.mismatch(), "");
}

void check_random_cases(uint64_t seed, int count, const CaseOptions &options) {
  Random random(seed);
  for (int i = 0; i < count && !testing::Test::HasFailure(); ++i)
    check(random_case(random, options), random);
}

TEST(GenericKernel, SmallChains) { check_random_cases(1, 6000, {.max_elements = 300}); }

TEST(GenericKernel, Movements) { check_random_cases(2, 1500, {}); }

TEST(GenericKernel, ManyShortAxes) { check_random_cases(3, 300, {.max_rank = 14}); }

TEST(GenericKernel, SeveralTasks) {
  check_random_cases(4, 60, {.min_elements = 100'000, .max_elements = 400'000, .max_rank = 4});
}

TEST(GenericKernel, Arithmetic) {
  check_random_cases(5, 2000, {.max_elements = 1500, .arithmetic = true});
}

TEST(GenericKernel, Pixels) {
  Random random(6);
  for (const char *type : {"u8", "i16", "f32", "f64", "c128"})
    for (int64_t channels = 1; channels <= 5; ++channels)
      for (const int64_t length : {8, 15, 16, 37}) {
        const Case packed(type, {3, length, channels});
        const Case planar(type, {3, channels, length});
        for (const Numbers &flipped : std::vector<Numbers>{{}, {1}, {2}, {1, 2}}) {
          check(Case(packed).flip(flipped), random);
          check(Case(packed).flip(flipped).permute({2, 0, 1}), random);
          check(Case(planar).flip(flipped).permute({0, 2, 1}), random);
        }
      }
}

TEST(GenericKernel, RunsThatEndJustPastACell) {
  Random random(7);
  for (const int64_t length : {21845 + 1, 65536 + 1}) {
    check(Case("u8", {length}), random);
    check(Case("u8", {length}).flip({0}), random);
    check(Case("u8", {length, 3}).flip({0}), random);
    check(Case("u8", {length, 3}).flip({1}), random);
    check(Case("u8", {length, 3}).permute({1, 0}), random);
  }
}

TEST(GenericKernel, TasksWriteDisjointBytes) {
  constexpr int64_t rows = 700, columns = 900;
  const GenericKernel kernel(core::parse_problem("bytes1 [900:1:700, 700:900:1]"));
  const std::vector<uint8_t> ones(rows * columns, 1);
  std::vector<uint8_t> written(ones.size());
  const int64_t task_count = kernel(nullptr, nullptr, nullptr, 0, 0);
  ASSERT_GT(task_count, 1);
  int64_t total = 0;
  for (int64_t task = 0; task < task_count; ++task) {
    std::vector<uint8_t> own(ones.size());
    kernel(ones.data(), own.data(), nullptr, task, task + 1);
    kernel(ones.data(), written.data(), nullptr, task, task + 1);
    total += std::ranges::count(own, 1);
  }
  EXPECT_EQ(total, rows * columns);
  EXPECT_EQ(written, ones);
}

TEST(GenericKernel, TinyTensorIsOneTaskAndEmptyIsNone) {
  const GenericKernel kernel(core::parse_problem("bytes4 [?0:4:12, 3:4*?0:4]"));
  const auto task_count = [&](int64_t extent, int64_t end_task) {
    const core::KernelParams params{&extent};
    return kernel(nullptr, nullptr, &params, 0, end_task);
  };
  EXPECT_EQ(task_count(3, 0), 1);
  EXPECT_EQ(task_count(0, core::all_tasks), 0);
}

} // namespace
} // namespace reaxis::test

#include "tests/differential/tier_test.h"

#include "tests/cuda/gpu.h"

#include <numeric>

namespace reaxis::test {
namespace {

constexpr Tier cpu_tiers[] = {
    {Backend::generic},
#ifdef REAXIS_TEST_MLIR
    {Backend::mlir},
#endif
#ifdef REAXIS_TEST_HALIDE
    {Backend::halide},
#endif
};

constexpr Tier gpu_tiers[] = {
    {Backend::generic, Device::cuda},
#ifdef REAXIS_TEST_MLIR
    {Backend::mlir, Device::cuda},
#endif
};

std::string backend_name(const testing::TestParamInfo<Tier> &instance) {
  constexpr const char *names[] = {"auto", "mlir", "halide", "generic"};
  return names[static_cast<int>(instance.param.backend)];
}

} // namespace

INSTANTIATE_TEST_SUITE_P(, TierTest, testing::ValuesIn(cpu_tiers), backend_name);
INSTANTIATE_TEST_SUITE_P(, CpuTierTest, testing::ValuesIn(cpu_tiers), backend_name);
INSTANTIATE_TEST_SUITE_P(Cuda, TierTest, testing::ValuesIn(gpu_tiers), backend_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CpuTierTest);

void TestedPlan::operator()(const void *src, void *dst, const Call &call) const {
  device_ == Device::cpu ? Plan::operator()(src, dst, call) : run_on_twins(*this, src, dst, call);
}

void TestedPlan::operator()(const void *src, void *dst) const {
  device_ == Device::cpu ? Plan::operator()(src, dst) : run_on_twins(*this, src, dst);
}

std::vector<std::byte> elements_of(const Type &type, const std::vector<double> &numbers) {
  std::vector<std::byte> elements(numbers.size() * type.bytes);
  for (size_t i = 0; i < numbers.size(); ++i)
    encode(type, numbers[i], &elements[i * type.bytes]);
  return elements;
}

std::vector<std::byte> counting(const Type &type, int64_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return elements_of(type, numbers);
}

Options TierTest::options(bool accumulate) const {
  return {.backend = GetParam().backend, .accumulate = accumulate, .device = GetParam().device};
}

TestedPlan TierTest::on_tier(Plan made) const {
  made.wait();
  EXPECT_EQ(made.tier(), GetParam().backend) << made.request().text();
  return {std::move(made), GetParam().device};
}

TestedPlan TierTest::plan(const std::string &request, const Options &options) const {
  return on_tier(Plan(request, options));
}

TestedPlan TierTest::plan(const Case &c) const {
  Options form = options(c.beta != 0.0);
  form.scaled = c.alpha != 1.0;
  return plan(c.text(), form);
}

void TierTest::run(const TestedPlan &made, const Sample &sample) {
  const Case &c = sample.description();
  const Numbers extents = c.extents();
  made(sample.src(), sample.dst(), {.extents = extents, .alpha = c.alpha, .beta = c.beta});
  EXPECT_EQ(sample.mismatch(), "") << c;
}

void TierTest::check(const Case &c, const SampleOptions &data) {
  EXPECT_NO_THROW(run(plan(c), Sample(c, random, data))) << c;
}

void TierTest::check_with_inverse(const Case &c) {
  const Sample sample(c, random);
  const GuardedTensor restored(c.type.bytes, c.shape, row_major_strides(c.shape, c.type.bytes), {},
                               random);
  const Numbers extents = c.extents();
  EXPECT_NO_THROW({
    const TestedPlan forward = plan(c);
    run(forward, sample);
    on_tier(forward.inverse())(sample.dst(), restored.data(), {.extents = extents});
  }) << c;
  EXPECT_TRUE(restored.elements() == sample.source().elements()) << "the inverse of " << c;
}

void TierTest::check_values(const Case &c, const std::vector<double> &expected) {
  const Sample sample(c, random, {.src_elements = counting(c.type, count_elements(c.shape))});
  run(plan(c), sample);
  EXPECT_EQ(sample.destination().elements(), elements_of(c.output_type(), expected)) << c;
}

} // namespace reaxis::test

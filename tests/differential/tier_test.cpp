#include "tests/differential/tier_test.h"

#include <numeric>

namespace reaxis::test {
namespace {

constexpr Backend backends[] = {
    Backend::generic,
#ifdef REAXIS_TEST_MLIR
    Backend::mlir,
#endif
#ifdef REAXIS_TEST_HALIDE
    Backend::halide,
#endif
};

std::string backend_name(const testing::TestParamInfo<Backend> &instance) {
  constexpr const char *names[] = {"auto", "mlir", "halide", "generic"};
  return names[static_cast<int>(instance.param)];
}

} // namespace

INSTANTIATE_TEST_SUITE_P(, TierTest, testing::ValuesIn(backends), backend_name);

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
  return {.backend = GetParam(), .accumulate = accumulate};
}

Plan TierTest::on_tier(Plan made) const {
  made.wait();
  EXPECT_EQ(made.tier(), GetParam()) << made.request().text();
  return made;
}

Plan TierTest::plan(const std::string &request, const Options &options) const {
  return on_tier(Plan(request, options));
}

Plan TierTest::plan(const Case &c) const {
  Options form = options(c.beta != 0.0);
  form.scaled = c.alpha != 1.0;
  return plan(c.text(), form);
}

void TierTest::run(const Plan &made, const Sample &sample) {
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
    const Plan forward = plan(c);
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

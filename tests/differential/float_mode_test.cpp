// The host's floating-point mode changes no result, on any thread, and is left as it was.

#include "tests/differential/tier_test.h"

#include <cfenv>

namespace reaxis::test {
namespace {

/// Rounds upwards, flushes subnormals and traps, for as long as it lives.
class OddMode {
public:
  OddMode() {
    std::fegetenv(&before_);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_OVERFLOW);
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    uint64_t control = 0;
    asm volatile("mrs %0, fpcr\n orr %0, %0, 1 << 24\n msr fpcr, %0" : "=r"(control));
#endif
  }
  ~OddMode() { std::fesetenv(&before_); }

  static bool holds() {
    const volatile float tiny = 1e-30F, small = 1e-10F;
    return tiny * small == 0 && small + tiny > small;
  }

private:
  std::fenv_t before_;
};

void in_odd_mode(void *, void (*body)(void *, size_t), void *argument, size_t count) {
  const OddMode mode;
  for (size_t index = 0; index < count; ++index)
    body(argument, index);
}

TEST_P(CpuTierTest, NoResultDependsOnTheFloatingPointMode) {
  const SampleOptions data{.src_elements = awkward_elements("f32")};
  for (const Case &c : {Case("f32", {400, 300}).permute({1, 0}).scale(0.1).with(0.7, 0),
                        Case("f32", {60, 90}).permute({1, 0}).cast("f16")}) {
    const Plan planned = plan(c);
    const auto expect_right = [&](const std::function<void(const Sample &)> &call) {
      const Sample sample(c, random, data);
      call(sample);
      EXPECT_EQ(sample.mismatch(), "") << c;
    };
    for (const int threads : {1, 3})
      expect_right([&](const Sample &sample) {
        const OddMode mode;
        if (c.alpha == 1.0)
          planned(sample.src(), sample.dst());
        else
          planned(sample.src(), sample.dst(), {.alpha = c.alpha, .threads = threads});
        EXPECT_TRUE(OddMode::holds());
      });
    expect_right([&](const Sample &sample) {
      planned(sample.src(), sample.dst(),
              {.alpha = c.alpha, .parallel_for = in_odd_mode, .threads = 3});
    });
    expect_right([&](const Sample &sample) {
      const Job job(planned, sample.src(), sample.dst(), {.alpha = c.alpha});
      const OddMode mode;
      job.run(0, 0, job.task_count(0));
    });
  }
}

} // namespace
} // namespace reaxis::test

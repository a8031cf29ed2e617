// Plans try the planner's alternatives on their calls, and store what they find. Which one wins is
// a matter of the machine, so nothing here depends on it.

#include "runtime/format/cache_entry.h"
#include "tests/runtime/fixture.h"

#include <thread>

namespace reaxis::test {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class Learning : public RuntimeTest {
protected:
  /// Every call is checked.
  void call(const Plan &plan, int count, int64_t dst_offset_bytes = 0) {
    const Sample sample(c, random, {.dst_placement = Placement{.gap_bytes = dst_offset_bytes}});
    const std::vector<std::byte> before = sample.destination().elements();
    for (int index = 0; index < count; ++index) {
      sample.destination().fill(before);
      plan(sample.src(), sample.dst());
      ASSERT_EQ(sample.mismatch(), "");
    }
  }

  runtime::KernelEntry stored() {
    wait();
    return runtime::decode_kernel_entry(read_file(cache_files().at(0)));
  }

  const Case c = transposition(272, 256);
};

TEST_F(Learning, IsOverWithinFiftyCallsAndStoredForEachSituation) {
  const Plan plan(c.text());
  EXPECT_THAT(stored().kernel.alternatives, testing::Not(IsEmpty()));
  call(plan, 2);
  EXPECT_THAT(stored().lessons, IsEmpty());
  call(plan, 48);
  const runtime::KernelEntry entry = stored();
  ASSERT_THAT(entry.lessons, SizeIs(1));
  EXPECT_TRUE(entry.lessons[0].situation.dst_is_aligned);
  EXPECT_EQ(plan.stages()[0].schedule, entry.kernel.schedule_of(entry.lessons[0].choice));

  call(plan, 50, 16);
  ASSERT_THAT(stored().lessons, SizeIs(2));
  EXPECT_FALSE(stored().lessons[0].situation.dst_is_aligned);
  EXPECT_EQ(counted(&Stats::compiles), 1U);
}

TEST_F(Learning, ALaterPlanStartsFromTheLessonUnlessItIsOff) {
  const std::string first_guess = Plan(c.text()).stages()[0].schedule;
  runtime::KernelEntry entry = stored();
  entry.lessons = {{.situation = {19, 0, true}, .choice = 1, .nanoseconds_per_gib = 1}};
  write_file(cache_files().at(0), runtime::encode_kernel_entry(entry));
  clear_cache(REAXIS_CACHE_MEMORY);
  EXPECT_EQ(Plan(c.text()).stages()[0].schedule, entry.kernel.alternatives[0]);

  set_setting("learning", "0");
  const Plan plan(c.text());
  call(plan, 50);
  EXPECT_EQ(plan.stages()[0].schedule, first_guess);
  EXPECT_EQ(stored().lessons, entry.lessons);
}

TEST_F(Learning, AGivenScheduleHasNoRivals) {
  const Plan plan(c.text(), {.schedule = "tile(1,1)"});
  call(plan, 50);
  EXPECT_THAT(plan.stages()[0].schedule, HasSubstr("tile(1,1)"));
  EXPECT_THAT(stored().kernel.alternatives, IsEmpty());
}

TEST_F(Learning, ThreadsShareOneRace) {
  const Plan plan(c.text());
  const Sample samples[] = {{c, random, {.dst_placement = Placement{}}},
                            {c, random, {.dst_placement = Placement{}}},
                            {c, random, {.dst_placement = Placement{}}}};
  {
    std::vector<std::jthread> threads;
    for (const Sample &sample : samples)
      threads.emplace_back([&] {
        for (int index = 0; index < 60; ++index)
          plan(sample.src(), sample.dst());
      });
  }
  for (const Sample &sample : samples)
    EXPECT_EQ(sample.mismatch(), "");
  call(plan, 50);
  EXPECT_THAT(stored().lessons, SizeIs(1));
}

} // namespace
} // namespace reaxis::test

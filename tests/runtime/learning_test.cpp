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

  /// As if an earlier process had found `choice` the fastest.
  runtime::KernelEntry store_lesson(int64_t choice) {
    runtime::KernelEntry entry = stored();
    entry.lessons = {{.situation = {19, 0, true}, .choice = choice, .nanoseconds_per_gib = 1}};
    write_file(cache_files().at(0), runtime::encode_kernel_entry(entry));
    clear_cache(REAXIS_CACHE_MEMORY);
    return entry;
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
  if (const int64_t choice = entry.lessons[0].choice; choice == runtime::generic_choice)
    EXPECT_THAT(plan.stages()[0].reason, HasSubstr("generic kernel won"));
  else
    EXPECT_EQ(plan.stages()[0].schedule, entry.kernel.schedule_of(choice));

  call(plan, 50, 16);
  ASSERT_THAT(stored().lessons, SizeIs(2));
  EXPECT_FALSE(stored().lessons[0].situation.dst_is_aligned);
  EXPECT_EQ(counted(&Stats::compiles), 1U);
}

TEST_F(Learning, ALaterPlanStartsFromTheLessonUnlessItIsOff) {
  const std::string first_guess = Plan(c.text()).stages()[0].schedule;
  const runtime::KernelEntry entry = store_lesson(1);
  EXPECT_EQ(Plan(c.text()).stages()[0].schedule, entry.kernel.alternatives[0]);

  set_setting("learning", "0");
  const Plan plan(c.text());
  call(plan, 50);
  EXPECT_EQ(plan.stages()[0].schedule, first_guess);
  EXPECT_EQ(stored().lessons, entry.lessons);
}

TEST_F(Learning, TheGenericKernelMayWinUnlessABackEndIsNamed) {
  const Plan first(c.text());
  store_lesson(runtime::generic_choice);
  const Plan plan(c.text());
  EXPECT_THAT(plan.stages()[0].reason, HasSubstr("generic kernel won"));
  call(plan, 50);
  store_lesson(runtime::generic_choice);
  EXPECT_EQ(Plan(c.text(), on_mlir).stages()[0].reason, "");
}

TEST_F(Learning, WithoutItOnlyTheGuessIsCompiled) {
  set_setting("learning", "0");
  const Plan guessing(c.text());
  EXPECT_EQ(stored().kernel.scope, core::Scope::guess);
  EXPECT_THAT(stored().kernel.alternatives, IsEmpty());

  set_setting("learning", "1");
  const Plan learning(c.text());
  EXPECT_EQ(stored().kernel.scope, core::Scope::all);
  EXPECT_EQ(learning.stages()[0].schedule, guessing.stages()[0].schedule);
  call(guessing, 1);
  call(learning, 50);
  EXPECT_THAT(stored().lessons, SizeIs(1));
  EXPECT_EQ(counted(&Stats::compiles), 1U);
}

TEST_F(Learning, InTheBackgroundEveryDraftComesBeforeAnyAlternatives) {
  use_gated_worker();
  const Plan first(c.text(), {.mode = Mode::background});
  const Plan second(transposition(280, 256).text(), {.mode = Mode::background});
  open_gate();
  while (first.tier() == Backend::generic)
    call(first, 1);
  call(first, 10);
  wait();
  const std::string log = logged();
  EXPECT_LT(log.rfind("compiled "), log.find("completed "));
  EXPECT_LT(log.find("completed "), log.rfind("completed "));
  EXPECT_EQ(counted(&Stats::compiles), 2U);
}

TEST_F(Learning, ADraftGivesWayToTheGuess) {
  set_setting("learning", "0");
  const Case open = Case("f32", {256, 272}).dynamic({0}).permute({1, 0});
  const Plan plan(open.text(), {.mode = Mode::background});
  while (plan.stages()[0].schedule.find("otherwise") == std::string::npos)
    expect_right(open, plan);
  EXPECT_EQ(stored().kernel.scope, core::Scope::guess);
  EXPECT_THAT(logged(), testing::AllOf(HasSubstr("compiled "), HasSubstr("completed ")));
}

TEST_F(Learning, AStoredGuessServesWithoutTheCompilerAndIsCompletedWithIt) {
  set_setting("learning", "0");
  const Plan first(c.text());
  set_setting("learning", "1");
  clear_cache(REAXIS_CACHE_MEMORY);
  expect_right(c, Plan(c.text(), {.backend = Backend::mlir, .mode = Mode::cache_only}));
  EXPECT_EQ(stored().kernel.scope, core::Scope::guess);

  use_worker_script("exit 1");
  expect_right(c, Plan(c.text(), on_mlir));
  EXPECT_THAT(logged(), HasSubstr("no alternative schedules"));

  set_setting("worker", std::nullopt);
  expect_right_one_shot(c);
  EXPECT_EQ(stored().kernel.scope, core::Scope::all);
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

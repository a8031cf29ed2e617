// Schedules from the user and from tuning records.

#include "runtime/format/cache_entry.h"
#include "tests/runtime/fixture.h"

namespace reaxis::test {
namespace {

class Schedules : public RuntimeTest {
protected:
  /// What a new process would plan.
  std::string planned(const Options &options = {}) {
    clear_cache(REAXIS_CACHE_MEMORY);
    const Plan plan(c.text(), options);
    expect_right(c, plan);
    return plan.stages().front().schedule;
  }

  /// Leaves a record as a search would that found `schedule`.
  void write_record(const std::string &schedule, core::BackendId backend = core::BackendId::mlir) {
    const core::KernelSpec spec{core::parse_problem(Plan(c.text()).stages().front().problem),
                                core::parse_target(setting("target")), backend, schedule};
    write_file(cache / runtime::tuning_file_name(spec.problem, spec.target, spec.backend),
               runtime::encode_tuning_record(spec));
    std::filesystem::permissions(cache_files(".tuning").at(0), std::filesystem::perms::owner_all);
  }

  const Case c = transposition(40, 24);
};

TEST_F(Schedules, TheUsersIsFollowedInEveryCompilingMode) {
  for (const Mode mode : {Mode::block, Mode::background})
    EXPECT_THAT(planned({.mode = mode, .schedule = "# odd\ntile(3,2)\ntails(scalar)\n"}),
                testing::AllOf(HasSubstr("tile(3,2)"), HasSubstr("tails(scalar)")));
  EXPECT_THAT(planned(), testing::Not(HasSubstr("tile(3,2)")));
}

TEST_F(Schedules, AnIllegalOneIsAnInputErrorInEveryMode) {
  for (const Mode mode : {Mode::block, Mode::background, Mode::cache_only})
    for (const char *schedule : {"tile(0,4)", "tile(4)", "tile(4,4"})
      EXPECT_THAT([&] { planned({.mode = mode, .schedule = schedule}); },
                  Fails(REAXIS_ERROR_INPUT, "schedule"));
  EXPECT_THAT([&] { planned({.backend = Backend::generic, .schedule = "tile(4,4)"}); },
              Fails(REAXIS_ERROR_INPUT, "generic"));
  EXPECT_THAT([&] { planned({.in_place = true, .schedule = "tile(4,4)"}); },
              Fails(REAXIS_ERROR_INPUT, "2 stages"));
}

TEST_F(Schedules, ASearchReportsProgressAndLeavesAReadableRecord) {
  const Plan before(c.text());
  int64_t tried = 0;
  const Plan tuned(c.text(), {.backend = Backend::mlir,
                              .tuning_seconds = 0.2,
                              .on_progress = [&](const Progress &progress) {
                                EXPECT_GE(progress.candidates_tried, tried);
                                EXPECT_GT(progress.best_seconds, 0);
                                EXPECT_EQ(progress.stage_count, 1);
                                tried = progress.candidates_tried;
                              }});
  EXPECT_GT(tried, 0);
  expect_right(c, tuned);
  const std::string winner = tuned.stages().front().schedule;
  EXPECT_THAT(read_file(cache_files(".tuning").at(0)), HasSubstr("schedule: " + winner + "\n"));
  EXPECT_EQ(Plan(c.text()).stages().front().schedule, winner);
  EXPECT_EQ(planned({.mode = Mode::cache_only}), winner);
}

TEST_F(Schedules, TheProgressCallbackCanCancelASearch) {
  const Options cancelling{.tuning_seconds = 3600, .on_progress = [](const Progress &) {
                             throw std::domain_error("stop");
                           }};
  EXPECT_THROW(Plan(c.text(), cancelling), std::domain_error);
  EXPECT_THAT(list_cache(), testing::IsEmpty());
}

TEST_F(Schedules, ARecordOutlastsEvictionAndAPlainClear) {
  write_record("tile(3,2)");
  set_setting("disk_limit", "0");
  clear_cache();
  EXPECT_THAT(planned(), HasSubstr("tile(3,2)"));
  EXPECT_THAT(planned(on_mlir), HasSubstr("tile(3,2)"));
  EXPECT_THAT(planned({.ignore_tuning = true}), testing::Not(HasSubstr("tile(3,2)")));
  EXPECT_THAT(list_cache(), ElementsAre(testing::Field(&CacheEntry::is_tuning_record, true)));

  clear_cache(REAXIS_CACHE_TUNING);
  EXPECT_THAT(planned(), testing::Not(HasSubstr("tile(3,2)")));
}

TEST_F(Schedules, AStaleOrUnreadableRecordFallsBackToThePlanner) {
  const std::string planners = planned();
  write_record("tile(3,2) retired_field(1)");
  EXPECT_EQ(planned(on_mlir), planners);
  EXPECT_THAT(logged(), HasSubstr("retired_field"));
  write_file(cache_files(".tuning").at(0), "reaxis tuning record 99\n");
  EXPECT_EQ(planned(on_mlir), planners);
  EXPECT_THAT(logged(), HasSubstr("does not start with"));
}

TEST_F(Schedules, ARecordOfABackEndThatIsMissingGivesWayToTheDefault) {
  const std::string planners = planned();
  write_record("tile(4,4)", core::BackendId::halide);
  use_worker_script("exec " + shell_word(FAKE_WORKER) + " lacks-back-end");
  for (const Mode mode : {Mode::block, Mode::cache_only}) {
    EXPECT_EQ(planned({.mode = mode}), planners);
    EXPECT_EQ(Plan(c.text(), {.mode = mode}).tier(), Backend::mlir);
  }
  EXPECT_THAT([&] { planned({.backend = Backend::halide}); },
              Fails(REAXIS_ERROR_UNAVAILABLE, "not installed"));
}

TEST_F(Schedules, ARecordThatTheCompilerRefusesFallsBackToo) {
  const std::string planners = planned();
  write_record("tile(3,2)");
  use_worker_script("exec " + shell_word(FAKE_WORKER) + " refuse");
  EXPECT_EQ(planned(on_mlir), planners);
  EXPECT_THAT(logged(), HasSubstr("ignoring the tuning record"));
  EXPECT_THAT([&] { planned({.mode = Mode::background, .schedule = "tile(2,2)"}); },
              Fails(REAXIS_ERROR_INPUT, "declined"));
}

} // namespace
} // namespace reaxis::test

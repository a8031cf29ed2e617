// Whatever befalls the worker, the host carries on with the generic kernel and can ask why.

#include "benchmarks/measure/process_usage.h"
#include "tests/runtime/fixture.h"

#include <csignal>

namespace reaxis::test {
namespace {

class Worker : public RuntimeTest {
protected:
  void use_fake(const std::string &arguments) {
    use_worker_script("exec " + shell_word(FAKE_WORKER) + " " + arguments);
  }

  /// Goes through the table of back ends and modes.
  void expect_failure(const std::string &reason, reaxis_status status = REAXIS_ERROR_UNAVAILABLE) {
    clear_cache();
    const Plan plan(c.text());
    expect_right(c, plan);
    EXPECT_EQ(plan.tier(), Backend::generic);
    EXPECT_THAT(plan.stages().front().reason, HasSubstr(reason));
    EXPECT_THAT(logged(), HasSubstr(reason));
    EXPECT_NO_THROW(plan.wait());

    const Plan later(c.text(), {.backend = Backend::mlir, .mode = Mode::background});
    expect_right(c, later);
    EXPECT_THAT([&] { later.wait(); }, Fails(status, reason));
    EXPECT_THAT([&] { Plan(c.text(), on_mlir); }, Fails(status, reason));
    wait();
  }

  const Case c = transposition(7);
};

TEST_F(Worker, Missing) {
  set_setting("worker", folder / "absent");
  expect_failure("absent: No such file");
}

TEST_F(Worker, EndsBeforeItGreets) {
  use_worker_script("echo libfoo.so not found >&2; exit 127");
  expect_failure("libfoo.so not found");
}

TEST_F(Worker, OfAnotherBuild) {
  use_fake("other-build");
  expect_failure("another build");
}

TEST_F(Worker, SpeaksNonsense) {
  use_worker_script("echo this is no message >&0; exec sleep 60");
  expect_failure("broke the protocol");
  use_fake("no-entry");
  expect_failure("entry point");
}

TEST_F(Worker, CrashesAndItsLastWordsAreKept) {
  use_fake("crash");
  expect_failure("LLVM ERROR: cannot select");
  EXPECT_THAT(measure::child_processes(), testing::IsEmpty());
}

TEST_F(Worker, Hangs) {
  set_setting("worker_timeout", "0.2");
  use_fake("hang");
  expect_failure("did not answer within 0.2 s");
  EXPECT_THAT(measure::child_processes(), testing::IsEmpty());
}

TEST_F(Worker, ItsErrorsKeepTheirFaultAndAreRemembered) {
  use_fake("refuse");
  expect_failure("declined,\nover two lines", REAXIS_ERROR_INPUT);
  for (int round = 0; round < 3; ++round)
    EXPECT_EQ(Plan(c.text()).tier(), Backend::generic);
  EXPECT_EQ(counted(&Stats::compile_failures), 2); // For `auto` and for `mlir`.
  EXPECT_EQ(counted(&Stats::workers_started), 1);
}

TEST_F(Worker, KilledInTheMiddleOfACompile) {
  use_fake("hang " + shell_word(folder / "compiling"));
  const Plan plan(c.text(), {.mode = Mode::background});
  ASSERT_TRUE(eventually([&] { return exists(folder / "compiling"); }));
  kill(measure::child_processes().at(0), SIGKILL);
  plan.wait();
  expect_right(c, plan);
  EXPECT_THAT(plan.stages().front().reason, HasSubstr("has ended"));
}

TEST_F(Worker, KilledWhileIdleIsReplaced) {
  EXPECT_EQ(Plan(c.text()).tier(), Backend::mlir);
  kill(measure::child_processes().at(0), SIGKILL);
  EXPECT_EQ(Plan(transposition(8).text()).tier(), Backend::mlir);
  EXPECT_EQ(measure::child_processes().size(), 1);
}

} // namespace
} // namespace reaxis::test

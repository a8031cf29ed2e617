// Whatever befalls the worker, the host carries on with the generic kernel and can ask why.

#include "tests/runtime/fixture.h"
#include "tools/measure/process_usage.h"

#include <csignal>
#include <sys/wait.h>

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
  expect_failure("LLVM ERROR: cannot select\nTerminated");
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Worker, Hangs) {
  set_setting("worker_timeout", "0.2");
  use_fake("hang " + shell_word(folder / "compiling"));
  expect_failure("did not answer within 0.2 s");
  EXPECT_TRUE(has_ended(std::stoi(read_file(folder / "compiling"))));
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
  kill(measure::worker_processes().at(0), SIGKILL);
  plan.wait();
  expect_right(c, plan);
  EXPECT_THAT(plan.stages().front().reason, HasSubstr("has ended"));
}

TEST_F(Worker, AFailureLapsesWhenASettingChanges) {
  const Options blocking{.mode = Mode::block};
  set_setting("worker", folder / "absent");
  const Plan before(c.text());
  EXPECT_EQ(before.tier(), Backend::generic);
  expect_right_one_shot(transposition(9), blocking);

  set_setting("worker", std::nullopt);
  EXPECT_EQ(Plan(c.text()).tier(), Backend::mlir);
  EXPECT_EQ(before.tier(), Backend::mlir);
  expect_right_one_shot(transposition(9), blocking);
  EXPECT_EQ(counted(&Stats::one_shot_generic_calls), 1);
}

TEST_F(Worker, AFailureLapsesWithTimeButARefusalIsFinal) {
  use_worker_script("cd " + shell_word(folder) + "; [ -e mended ] && exec \"$WORKER\"; exec " +
                    shell_word(FAKE_WORKER) + " $(cat fault)");
  write_file(folder / "fault", "refuse");
  EXPECT_EQ(Plan(transposition(8).text()).tier(), Backend::generic);
  write_file(folder / "fault", "crash");
  kill(measure::worker_processes().at(0), SIGKILL);
  EXPECT_EQ(Plan(c.text()).tier(), Backend::generic);
  const Plan running(transposition(9).text(), {.mode = Mode::background});
  wait();

  write_file(folder / "mended", "");
  EXPECT_TRUE(eventually([&] { return Plan(c.text()).tier() == Backend::mlir; }));
  EXPECT_TRUE(eventually([&] {
    expect_right(transposition(9), running);
    return running.tier() == Backend::mlir;
  }));
  EXPECT_EQ(Plan(transposition(8).text()).tier(), Backend::generic);
}

TEST_F(Worker, KilledWhileIdleIsReplaced) {
  EXPECT_EQ(Plan(c.text()).tier(), Backend::mlir);
  kill(measure::worker_processes().at(0), SIGKILL);
  EXPECT_EQ(Plan(transposition(8).text()).tier(), Backend::mlir);
  EXPECT_EQ(measure::worker_processes().size(), 1);
}

} // namespace
} // namespace reaxis::test

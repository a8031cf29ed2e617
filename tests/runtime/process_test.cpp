// Separate processes on real files. Each command line runs host.cpp.

#include "runtime/os/cpus.h"
#include "tests/runtime/fixture.h"

#include <sys/wait.h>

namespace reaxis::test {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;
using testing::StartsWith;

class Processes : public RuntimeTest {
protected:
  /// What a shell script prints, followed by its exit status if that is not 0. It runs in the
  /// test's folder, where `$HOST` is the host program.
  std::string shell(const std::string &script) {
    const std::string command =
        "cd " + shell_word(folder) + "; ulimit -c 0; export HOST=" + shell_word(HOST) +
        " REAXIS_CACHE_DIR=cache REAXIS_WORKER=" + shell_word(setting("worker")) + "; " + script;
    FILE *pipe = popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor)
    std::string output;
    for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe))
      output += char(letter);
    const int status = pclose(pipe);
    return status == 0 ? output : output + "status " + std::to_string(WEXITSTATUS(status));
  }
  std::string host(const std::string &arguments) { return shell("\"$HOST\" " + arguments); }

  /// How many threads a host starts for `arguments`, when `prefix` precedes its command.
  int new_threads(const std::string &arguments, const std::string &prefix = {}) {
    const std::string output = shell(prefix + " \"$HOST\" threads " + arguments + " threads");
    return std::stoi(output.substr(output.rfind(' ')));
  }

  /// Runs a host up to the middle of a compile and then `ending`, and returns its worker.
  pid_t end_during_compile(const std::string &ending, const std::string &status) {
    use_worker_script("exec " + shell_word(FAKE_WORKER) + " hang compiling");
    const std::string output =
        shell("exec 2> errors; COMPILING=compiling \"$HOST\" background 7 await-compile "
              "worker-pid " +
              ending);
    EXPECT_THAT(output, EndsWith("\n" + status));
    return std::stoi(output.substr(output.find('\n')));
  }
};

/// Its scripts see a private file system of 64 KiB on `cache`.
class Mounts : public Processes {
protected:
  void SetUp() override {
    if (mounted("rw", "echo allowed") != "allowed\n")
      GTEST_SKIP() << "this system does not let a user mount a tmpfs in a namespace";
  }
  std::string mounted(const std::string &options, const std::string &script) {
    return shell(
        "mkdir -p cache; unshare -Urm sh -c " +
        shell_word("mount -t tmpfs -o size=64k,mode=700," + options + " none cache && " + script));
  }
};

TEST_F(Processes, ASecondOneNeedsNoWorker) {
  EXPECT_EQ(host("7 8 7 workers"), "compiled\ncompiled\nmemory\nworkers 1\n");
  EXPECT_EQ(host("7 8 workers"), "disk\ndisk\nworkers 0\n");
}

TEST_F(Processes, EightCompileTheSameEightKeysIntoOneFolder) {
  EXPECT_EQ(shell("for i in 1 2 3 4 5 6 7 8; do \"$HOST\" 2 3 4 5 6 7 8 9 > out$i & done; wait;"
                  "cat out? | grep -cxE 'compiled|disk'; cat out? | wc -l"),
            "64\n64\n");
  EXPECT_EQ(cache_files("").size(), 8);
  EXPECT_THAT(list_cache(), testing::Each(testing::Field(&CacheEntry::is_usable, true)));
}

TEST_F(Processes, AWriterKilledMidwayLeavesNothingThatCounts) {
  EXPECT_THAT(shell("exec 2> errors; \"$HOST\" die-before-renaming 7"), StartsWith("status"));
  ASSERT_EQ(cache_files("").size(), 1);
  EXPECT_THAT(list_cache(), testing::IsEmpty());
  const fs::path leftover = cache_files("").at(0);
  fs::last_write_time(leftover, fs::last_write_time(leftover) - std::chrono::hours(1));
  EXPECT_EQ(host("7"), "compiled\n");
  EXPECT_FALSE(fs::exists(leftover));
}

TEST_F(Processes, TheDefaultFolderFollowsXdg) {
  const std::string plain = "unset REAXIS_CACHE_DIR XDG_CACHE_HOME; export HOME=\"$PWD/home\"; ";
  EXPECT_EQ(shell(plain + "\"$HOST\" 7; ls home/.cache"), "compiled\nreaxis\n");
  EXPECT_EQ(shell(plain + "XDG_CACHE_HOME=\"$PWD/xdg\" \"$HOST\" 7; ls xdg"), "compiled\nreaxis\n");
  EXPECT_EQ(shell(plain + "REAXIS_CACHE_DIR= \"$HOST\" 7"), "compiled\n");
}

TEST_F(Processes, NoWritableHome) {
  const std::string plain = "unset REAXIS_CACHE_DIR XDG_CACHE_HOME; ";
  EXPECT_EQ(shell(plain + "unset HOME; \"$HOST\" 7 7"), "compiled\nmemory\n");
  EXPECT_THAT(shell(plain + "touch file; HOME=\"$PWD/file\" \"$HOST\" 7 8 7"),
              EndsWith("Not a directory\ncompiled\ncompiled\nmemory\n"));
}

TEST_F(Processes, ABadVariableIsReportedAndIgnored) {
  EXPECT_THAT(
      shell("REAXIS_THREADS=many \"$HOST\" 7"),
      testing::AllOf(StartsWith("warning: ignoring REAXIS_THREADS=many"), EndsWith("compiled\n")));
}

TEST_F(Processes, ALimitOnFileSizesRaisesNoSignal) {
  EXPECT_THAT(host("limit-files 7 7"), EndsWith("too large\ncompiled\nmemory\n"));
}

TEST_F(Mounts, AFullDisk) {
  EXPECT_THAT(
      mounted("rw", "cat /dev/zero > cache/filler 2> /dev/null; \"$HOST\" 7 7; ls -A cache"),
      EndsWith("No space left on device\ncompiled\nmemory\nfiller\n"));
}

TEST_F(Mounts, NoExec) {
  EXPECT_EQ(mounted("noexec", "\"$HOST\" 7; \"$HOST\" 7"), "compiled\ndisk\n");
}

TEST_F(Mounts, AWarmedFolderWorksReadOnlyWithNoWorker) {
  EXPECT_EQ(mounted("rw", "\"$HOST\" 7; mount -o remount,bind,ro cache && "
                          "REAXIS_WORKER=absent \"$HOST\" 7 workers"),
            "compiled\ndisk\nworkers 0\n");
}

TEST_F(Processes, ExecutableMemoryRefused) {
  // The leak checker does not work under a seccomp filter.
  EXPECT_THAT(shell("LSAN_OPTIONS=detect_leaks=0 \"$HOST\" no-exec 7"),
              EndsWith("generic: the system refuses executable memory: Permission denied\n"));
}

TEST_F(Processes, ForkWithThreadsAndTheWorkerRunning) {
  // A child can never free what the parent's other threads held.
  EXPECT_EQ(shell("LSAN_OPTIONS=detect_leaks=0 REAXIS_CACHE_DIR= \"$HOST\" fork; echo $?"), "0\n");
}

TEST_F(Processes, ExitDuringACompileLeavesNoProcess) {
  EXPECT_TRUE(has_ended(end_during_compile("", "")));
}

TEST_F(Processes, TheWorkerDoesNotOutliveAKilledHost) {
  const pid_t worker = end_during_compile("die; exit 9", "status 9");
  EXPECT_TRUE(eventually([&] { return has_ended(worker); }));
}

TEST_F(Processes, ExitWhileOtherThreadsAreInCalls) {
  EXPECT_EQ(shell("export LSAN_OPTIONS=detect_leaks=0; for i in 1 2 3 4 5; do \"$HOST\" "
                  "three-threads call-for-ever > out || exit; done"),
            "");
}

TEST_F(Processes, AThreadCancelledInACallEndsAfterIt) {
  EXPECT_EQ(host("cancelled-compile"), "compiled\n");
}

TEST_F(Processes, AHostThatWaitsForAllItsChildrenMeetsNoWorker) {
  EXPECT_EQ(host("7 children 8 children workers"),
            "compiled\nno children\ncompiled\nno children\nworkers 1\n");
}

TEST_F(Processes, AHostThatAdoptsOrphansIsLeftNoDeadWorker) {
  EXPECT_EQ(host("adopt-orphans 7 kill-worker 8 children"),
            "compiled\ncompiled\nliving children\n");
}

TEST_F(Processes, DescriptorsThatTheHostClosedAndReusedStayItsOwn) {
  EXPECT_EQ(host("7 reuse-descriptors 8 check-descriptors"), "compiled\ncompiled\nintact\n");
  EXPECT_EQ(host("9 reuse-descriptors check-descriptors-in-child"), "compiled\nintact\n");
}

TEST_F(Processes, AHostThatHasLoadedAnotherLlvm) {
  if (std::string_view(OTHER_LLVM).empty())
    GTEST_SKIP() << "no shared LLVM is installed";
  EXPECT_EQ(shell("OTHER_LLVM=" + shell_word(OTHER_LLVM) + " \"$HOST\" llvm 7"), "compiled\n");
}

TEST_F(Processes, AHostThatIgnoresItsChildrenAndHasClosedItsInput) {
  EXPECT_EQ(host("ignore-children close-stdin 7 8"), "compiled\ncompiled\n");
}

TEST_F(Processes, ThePoolStartsOnlyForLargeWorkAndRespectsAffinity) {
  EXPECT_EQ(new_threads("three-threads 3 3 3 100"), 0);
  EXPECT_EQ(new_threads("pin 600"), 0);
  EXPECT_GE(new_threads("three-threads 600"), 2);
}

TEST_F(Processes, APinnedMainThreadDoesNotPinThePool) {
  const int helpers = new_threads("600");
  EXPECT_EQ(helpers > 0, os::usable_cpu_count() > 1);
  EXPECT_EQ(new_threads("idle-thread pin 600"), new_threads("idle-thread 600"));
  for (const char *binding : {"OMP_PROC_BIND=true", "OMP_PLACES=threads"}) {
    EXPECT_EQ(new_threads("openmp 600", binding), helpers);
    EXPECT_EQ(new_threads("pin openmp 600", binding), 0);
    // A new thread moves to its CPUs a moment after it starts.
    EXPECT_TRUE(helpers == 0 || eventually([&] {
                  return shell(binding + std::string(" \"$HOST\" openmp 600 600 600 widest-thread"))
                      .ends_with(host("widest-thread"));
                }));
  }
}

} // namespace
} // namespace reaxis::test

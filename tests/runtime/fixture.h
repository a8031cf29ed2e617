#pragma once

#include "tests/support/sample.h"

#include <filesystem>
#include <gmock/gmock.h>
#include <mutex>
#include <reaxis/reaxis.hpp>

namespace reaxis::test {

using testing::ElementsAre;
using testing::HasSubstr;

inline const Options on_generic{.backend = Backend::generic};
inline const Options on_mlir{.backend = Backend::mlir};

/// Gives a test empty caches, default settings, a folder of its own and the log.
class RuntimeTest : public testing::Test {
protected:
  RuntimeTest();
  void TearDown() override;

  /// How much a counter has risen during the test.
  uint64_t counted(uint64_t Stats::*counter) const { return stats().*counter - before_.*counter; }
  std::string logged();
  /// The files in the cache folder whose names end so.
  std::vector<std::filesystem::path> cache_files(const std::string &extension = ".kernel") const;

  /// Has a shell script stand in for the worker. `$WORKER` is the real one.
  void use_worker_script(const std::string &script);
  /// The real worker, but it does not start until `open_gate`.
  void use_gated_worker();
  void open_gate() const;

  /// Runs `c` through `plan`, or through a one-shot call, and compares with the reference.
  void expect_right(const Case &c, const Plan &plan, Call call = {});
  void expect_right_one_shot(const Case &c, const Options &options = {});

  std::filesystem::path folder;
  std::filesystem::path cache;
  Random random{1};

private:
  Stats before_ = stats();
  std::mutex log_mutex_;
  std::string log_;
};

/// A case that has a Problem of its own for each number of columns.
Case transposition(int64_t columns, int64_t rows = 5);

/// Matches a function that throws an Error with this status and this in its message.
inline auto Fails(reaxis_status status, const std::string &cause) {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::status, status),
                                               testing::Property(&Error::what, HasSubstr(cause))));
}

std::string read_file(const std::filesystem::path &path);
void write_file(const std::filesystem::path &path, const std::string &contents);
/// As one word of a shell command.
std::string shell_word(const std::string &text);
/// Whether a process is gone, or waits only to be reaped, which for an orphan is up to the system.
bool has_ended(pid_t process);
/// Whether `condition` comes to hold within a time that only a hang exceeds.
bool eventually(const std::function<bool()> &condition);

} // namespace reaxis::test

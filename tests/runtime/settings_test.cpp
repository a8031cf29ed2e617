// Settings as people type them.

#include "tests/runtime/fixture.h"

namespace reaxis::test {
namespace {

using Settings = RuntimeTest;

TEST_F(Settings, TakeAnySpellingThatHasOneMeaning) {
  const std::array<const char *, 3> rows[] = {{"memory_limit", "64MB", "67108864"},
                                              {"memory_limit", " 64 mb\r", "67108864"},
                                              {"disk_limit", "1GiB", "1073741824"},
                                              {"disk_limit", "2T", "2199023255552"},
                                              {"DISK_LIMIT", "4096B", "4096"},
                                              {"threads", "3\n", "3"},
                                              {"worker_timeout", "2.5 s", "2.5"},
                                              {"perf_map", "True", "1"},
                                              {"perf_map", "off", "0"}};
  for (const auto &[name, typed, value] : rows) {
    set_setting(name, typed);
    EXPECT_EQ(setting(name), value) << name << '=' << typed;
  }
  const std::string host = setting("target");
  set_setting("target", "Native ");
  EXPECT_EQ(setting("target"), host);
}

TEST_F(Settings, OtherwiseShowTheSpelling) {
  const std::array<const char *, 3> rows[] = {{"memory_limit", "64 megs", "K, M, G or T"},
                                              {"disk_limit", "1.5G", "a whole number"},
                                              {"threads", "all", "0 for all CPUs"},
                                              {"worker_timeout", "500ms", "in seconds"},
                                              {"perf_map", "maybe", "1 or 0"}};
  for (const auto &row : rows)
    EXPECT_THAT([&] { set_setting(row[0], row[1]); }, Fails(REAXIS_ERROR_INPUT, row[2]));
}

} // namespace
} // namespace reaxis::test

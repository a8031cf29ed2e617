// The memory and disk caches, within one process.

#include "runtime/format/cache_entry.h"
#include "tests/runtime/fixture.h"
#include "tools/measure/process_usage.h"

#include <thread>

namespace reaxis::test {
namespace {

namespace fs = std::filesystem;

class Caches : public RuntimeTest {
protected:
  /// Plans and checks a transposition, and tells where its kernel came from.
  Origin origin(int64_t columns, const Options &options = {}) {
    const Plan plan(transposition(columns).text(), options);
    expect_right(transposition(columns), plan);
    return plan.stages().front().origin;
  }
  Origin origin_without_memory(int64_t columns) {
    clear_cache(REAXIS_CACHE_MEMORY);
    return origin(columns);
  }
};

TEST_F(Caches, CompiledThenMemoryThenDisk) {
  EXPECT_EQ(origin(7), Origin::compiled);
  EXPECT_EQ(origin(7), Origin::memory);
  EXPECT_EQ(origin_without_memory(7), Origin::disk);
  EXPECT_EQ(origin(7, on_mlir), Origin::disk);
  EXPECT_EQ(Plan("f32[5,1,7] permute(2,1,0)").stages().front().origin, Origin::memory);
  EXPECT_EQ(counted(&Stats::compiles), 1);
  EXPECT_EQ(counted(&Stats::misses), 1);
  EXPECT_EQ(counted(&Stats::memory_hits), 2);
  EXPECT_EQ(counted(&Stats::disk_hits), 2);
  EXPECT_EQ(fs::status(cache).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(cache_files().at(0)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Caches, TheQuickestPathStillChecksItsPointers) {
  const Plan plan("i32[3]{-4} flip(0) scale(1)", on_mlir), plain("i32[3]{-4}", on_mlir);
  std::array<int32_t, 6> memory{1, 2, 3};
  plain(&memory[2], &memory[3]);
  EXPECT_THAT(memory, ElementsAre(1, 2, 3, 3, 2, 1));
  plan(&memory[2], &memory[3]);
  EXPECT_THAT(memory, ElementsAre(1, 2, 3, 1, 2, 3));
  EXPECT_THAT([&] { plain(&memory[3], &memory[3]); }, Fails(REAXIS_ERROR_INPUT, "overlap"));
  EXPECT_THAT([&] { plain(&memory[2], nullptr); }, Fails(REAXIS_ERROR_INPUT, "null"));
}

TEST_F(Caches, ADamagedEntryIsNoticedAndRebuilt) {
  origin(7);
  const fs::path path = cache_files().at(0);
  const std::string intact = read_file(path);
  std::vector<std::string> damaged{"", intact.substr(0, intact.size() / 2), intact + "x"};
  for (const size_t place : {size_t{3}, intact.size() - 40, intact.size() - 1}) {
    damaged.push_back(intact);
    damaged.back()[place] ^= 1;
  }
  for (const std::string &bytes : damaged) {
    write_file(path, bytes);
    EXPECT_FALSE(list_cache().at(0).is_usable);
    EXPECT_EQ(origin_without_memory(7), Origin::compiled);
    EXPECT_EQ(origin_without_memory(7), Origin::disk);
  }
  EXPECT_THAT(logged(), HasSubstr("checksum"));
}

TEST_F(Caches, AnEntryOfAnotherBuildOrIsaOrProblemIsNeverRun) {
  origin(7);
  const fs::path path = cache_files().at(0);
  const runtime::KernelEntry intact = runtime::decode_kernel_entry(read_file(path));
  std::vector<runtime::KernelEntry> foreign(3, intact);
  foreign[0].build_id = "another";
  foreign[1].spec.target =
      core::target_of(core::levels[intact.spec.target.level().name == "x86-64-v4" ? 4 : 3],
                      intact.spec.target.caches);
  foreign[2].spec.problem.loops.pop_back();
  for (const runtime::KernelEntry &entry : foreign) {
    write_file(path, runtime::encode_kernel_entry(entry));
    EXPECT_EQ(origin_without_memory(7), Origin::compiled);
  }
}

TEST_F(Caches, EachTargetHasItsOwnEntry) {
  origin(7);
  const bool is_arm = setting("target").starts_with("aarch64");
  set_setting("target", is_arm ? "aarch64 l1=1024" : "x86-64 l1=1024");
  EXPECT_FALSE(list_cache().at(0).is_usable);
  EXPECT_EQ(origin(7), Origin::compiled);
  set_setting("target", std::nullopt);
  EXPECT_EQ(origin_without_memory(7), Origin::disk);
}

TEST_F(Caches, WhatOthersCanWriteIsNotTrusted) {
  origin(7);
  fs::permissions(cache_files().at(0), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(origin_without_memory(7), Origin::compiled);
  EXPECT_EQ(origin_without_memory(7), Origin::disk);

  fs::permissions(cache, fs::perms::group_write, fs::perm_options::add);
  EXPECT_EQ(origin_without_memory(7), Origin::compiled);
  origin(8);
  EXPECT_EQ(cache_files().size(), 1);
  EXPECT_THAT(logged(), HasSubstr("others can write"));
}

TEST_F(Caches, ListingAndClearingLeaveOtherFilesAlone) {
  EXPECT_THAT(list_cache(), testing::IsEmpty());
  const Plan plan(transposition(7).text());
  write_file(cache / "notes.kernel", "mine");
  const std::vector<CacheEntry> entries = list_cache();
  ASSERT_EQ(entries.size(), 1);
  EXPECT_EQ(entries[0].problem, plan.stages().front().problem);
  EXPECT_EQ(entries[0].schedule, plan.stages().front().schedule);
  EXPECT_EQ(entries[0].bytes, fs::file_size(entries[0].path));
  EXPECT_TRUE(entries[0].is_usable);

  clear_cache();
  EXPECT_THAT(cache_files(), ElementsAre(cache / "notes.kernel"));
  EXPECT_EQ(stats().memory_bytes, 0);
  expect_right(transposition(7), plan);
}

TEST_F(Caches, BothEvictButLivePlansStayPinned) {
  set_setting("memory_limit", "32K");
  set_setting("disk_limit", "32K");
  const Plan pinned(transposition(2).text());
  for (int64_t columns = 3; columns < 24; ++columns) {
    origin(columns);
    EXPECT_LE(stats().memory_bytes, 32 << 10);
    EXPECT_LE(cache_files().size(), 8);
  }
  EXPECT_GT(counted(&Stats::memory_evictions), 10);
  EXPECT_GT(counted(&Stats::disk_evictions), 10);
  expect_right(transposition(2), pinned);
  EXPECT_EQ(origin(2), Origin::memory);
  EXPECT_EQ(origin(23), Origin::memory);
  EXPECT_EQ(origin(3), Origin::compiled);
}

TEST_F(Caches, DiskEvictsWhatWasUsedLongestAgo) {
  origin(2);
  origin(3);
  for (const fs::path &path : cache_files())
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  EXPECT_EQ(origin_without_memory(2), Origin::disk);
  set_setting("disk_limit", "11K");
  origin(4);
  EXPECT_EQ(origin_without_memory(2), Origin::disk);
  EXPECT_EQ(origin_without_memory(3), Origin::compiled);
}

TEST_F(Caches, TensOfThousandsOfShapesLevelOff) {
  set_setting("memory_limit", "256K");
  std::vector<uint8_t> src(1 << 16), dst(src.size());
  int64_t descriptors = 0;
  for (int64_t index = 0; index < 20'000; ++index) {
    const Numbers from{2 + index % 151, 2 + index / 151}, to{from[1], from[0]};
    permute({src.data(), REAXIS_U8, 2, from.data()}, {dst.data(), REAXIS_U8, 2, to.data()}, {1, 0});
    if (index == 2000) {
      wait();
      descriptors = measure::descriptor_count();
    }
  }
  wait();
  EXPECT_LE(stats().memory_bytes, 256 << 10);
  EXPECT_LE(counted(&Stats::compiles), 8);
  EXPECT_EQ(measure::descriptor_count(), descriptors);
  EXPECT_EQ(measure::worker_processes().size(), 1);
}

TEST_F(Caches, AKeyCompilesOnceHoweverManyThreadsWantIt) {
  {
    std::vector<std::jthread> threads(6);
    for (size_t index = 0; index < threads.size(); ++index)
      threads[index] = std::jthread([index] {
        for (int64_t columns = 2; columns < 6; ++columns) {
          const Plan plan(transposition(columns).text(),
                          {.mode = index % 2 ? Mode::background : Mode::block});
          plan.wait();
          EXPECT_EQ(plan.tier(), Backend::mlir);
        }
      });
  }
  EXPECT_EQ(counted(&Stats::compiles), 4);
}

TEST_F(Caches, ThePerfMapNamesEachKernel) {
  const fs::path map = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  set_setting("perf_map", "1");
  const StageInfo stage = Plan(transposition(7).text()).stages().front();
  std::ostringstream line;
  line << ' ' << std::hex << stage.code_bytes << " reaxis " << stage.problem << '\n';
  EXPECT_THAT(read_file(map), testing::EndsWith(line.str()));
  fs::remove(map);
}

} // namespace
} // namespace reaxis::test

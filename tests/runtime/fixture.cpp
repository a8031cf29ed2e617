#include "tests/runtime/fixture.h"

#include <fstream>
#include <thread>

namespace reaxis::test {

namespace fs = std::filesystem;

RuntimeTest::RuntimeTest() {
  std::string pattern = fs::temp_directory_path() / "reaxis test é XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw std::runtime_error("cannot make " + pattern);
  folder = pattern;
  cache = folder / "cache";
  set_setting("cache_dir", cache);
  clear_cache(REAXIS_CACHE_MEMORY);
  reaxis_log_set(
      [](void *test, reaxis_log_level, const char *message) {
        auto &self = *static_cast<RuntimeTest *>(test);
        const std::lock_guard lock(self.log_mutex_);
        self.log_.append(message).append("\n");
      },
      this);
}

void RuntimeTest::TearDown() {
  open_gate();
  wait();
  reaxis_log_set(nullptr, nullptr);
  for (const char *name : {"cache_dir", "memory_limit", "disk_limit", "threads", "target", "worker",
                           "worker_timeout", "learning", "perf_map"})
    set_setting(name, std::nullopt);
  fs::remove_all(folder);
}

std::string RuntimeTest::logged() {
  const std::lock_guard lock(log_mutex_);
  return log_;
}

std::vector<fs::path> RuntimeTest::cache_files(const std::string &extension) const {
  std::vector<fs::path> paths;
  if (fs::exists(cache))
    for (const auto &entry : fs::directory_iterator(cache))
      if (entry.path().string().ends_with(extension))
        paths.push_back(entry.path());
  return paths;
}

void RuntimeTest::use_worker_script(const std::string &script) {
  set_setting("worker", std::nullopt);
  const fs::path path = folder / ("worker" + std::to_string(random.bits()));
  write_file(path, "#!/bin/sh\nWORKER=" + shell_word(setting("worker")) + "\n" + script + "\n");
  fs::permissions(path, fs::perms::owner_all);
  set_setting("worker", path);
}

void RuntimeTest::use_gated_worker() {
  use_worker_script("while [ ! -e " + shell_word(folder / "gate") +
                    " ]; do sleep 0.02; done; exec \"$WORKER\"");
}

void RuntimeTest::open_gate() const { write_file(folder / "gate", ""); }

void RuntimeTest::expect_right(const Case &c, const Plan &plan, Call call) {
  const Sample sample(c, random);
  const Numbers extents = c.extents();
  call.extents = extents;
  call.alpha = c.alpha;
  call.beta = c.beta;
  plan(sample.src(), sample.dst(), call);
  EXPECT_EQ(sample.mismatch(), "") << c;
}

void RuntimeTest::expect_right_one_shot(const Case &c, const Options &options) {
  const Sample sample(c, random);
  const Request request(c.text());
  Tensor src = request.input(), dst = request.output();
  src.data = const_cast<std::byte *>(sample.src());
  dst.data = sample.dst();
  Case without_into = c;
  without_into.dst_strides_bytes.reset();
  const std::string text = without_into.text();
  const size_t first_step = std::min(text.find(' '), text.size());
  apply(src, dst, text.substr(first_step), options, {.alpha = c.alpha, .beta = c.beta});
  EXPECT_EQ(sample.mismatch(), "") << c;
}

Case transposition(int64_t columns, int64_t rows) {
  return Case("u32", {rows, columns}).permute({1, 0});
}

std::string read_file(const fs::path &path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

void write_file(const fs::path &path, const std::string &contents) {
  std::ofstream(path) << contents;
}

std::string shell_word(const std::string &text) {
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

bool has_ended(pid_t process) {
  return read_file("/proc/" + std::to_string(process) + "/cmdline").empty();
}

bool eventually(const std::function<bool()> &condition) {
  for (int attempt = 0; attempt < 12'000 && !condition(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return condition();
}

} // namespace reaxis::test

#include "runtime/process/settings.h"

#include "runtime/core/support/scanner.h"
#include "runtime/os/cpus.h"
#include "runtime/os/host.h"
#include "runtime/process/report.h"
#include "runtime/process/sync.h"
#include "runtime/process/thread_pool.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <functional>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

namespace fs = std::filesystem;
using core::Fault;

/// The environment is not trusted in a set-user-ID program.
std::string environment(const std::string &name) {
  const char *value = secure_getenv(name.c_str());
  return value ? value : "";
}

std::string default_cache_dir() {
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "reaxis";
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache" / "reaxis" : "";
}

/// Found as the library loads, since the path it was loaded by may be relative.
const fs::path &library_folder = *new fs::path([] {
  Dl_info library{};
  std::error_code ignored;
  dladdr(reinterpret_cast<void *>(&default_thread_count), &library);
  return fs::canonical(library.dli_fname ? library.dli_fname : "", ignored).parent_path();
}());

std::string default_worker() {
  // The last two serve a multiarch folder such as lib/x86_64-linux-gnu.
  for (const char *folder : {"../bin", "../libexec", ".", "../../bin", "../../libexec"}) {
    const fs::path path = (library_folder / folder / "reaxis-worker").lexically_normal();
    if (path.is_absolute() && access(path.c_str(), X_OK) == 0)
      return path;
  }
  return (library_folder / "../bin/reaxis-worker").lexically_normal();
}

/// Whether `text` is one of `words`, in any case and with any space around it.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    core::Scanner scanner(text, {});
    return scanner.accept_word(word) && scanner.at_end();
  });
}

/// What `read` makes of the whole of `text`.
template <typename Read>
auto parse_all(std::string_view text, std::string_view advice, Read read) {
  core::Scanner scanner(text, {});
  scanner.advise(advice);
  const auto value = std::invoke(read, scanner);
  scanner.expect_end();
  return value;
}

template <typename Number>
Number in_range(Number number, Number lowest, Number highest) {
  if (!(number >= lowest && number <= highest))
    core::fail(Fault::input, "expected a number from ", lowest, " to ", highest);
  return number;
}

int64_t parse_bytes(std::string_view text) {
  const int64_t bytes = parse_all(text, "give a whole number, and K, M, G or T if any, as in 64M",
                                  &core::Scanner::bytes);
  return in_range<int64_t>(bytes, 0, INT64_MAX);
}

int parse_threads(std::string_view text) {
  const int64_t count = parse_all(text, "give a count, or 0 for all CPUs", &core::Scanner::integer);
  return int(in_range<int64_t>(count, 0, max_threads));
}

double parse_seconds(std::string_view text) {
  return parse_all(text, "give it in seconds, as in 2.5", [](core::Scanner &scanner) {
    const double seconds = in_range(scanner.real(), 0.001, 86400.0);
    scanner.accept_word("s");
    return seconds;
  });
}

bool parse_switch(std::string_view text) {
  if (is_one_of(text, {"on", "true", "yes"}))
    return true;
  if (is_one_of(text, {"off", "false", "no"}))
    return false;
  return in_range<int64_t>(parse_all(text, "give 1 or 0", &core::Scanner::integer), 0, 1) == 1;
}

fs::path parse_path(std::string_view text) {
  std::error_code ignored;
  return text.empty() ? fs::path() : fs::absolute(text, ignored);
}

core::Target parse_runnable_target(std::string_view text) {
  if (is_one_of(text, {"host", "native"}))
    return os::host_target();
  const core::Target target = core::parse_target(text);
  if (const core::Target host = os::host_target(); !host.runs(target))
    core::fail(Fault::input, "this CPU is ", host.level().name,
               host.level().name == target.level().name ? " with fewer extras" : "",
               " and cannot run that code");
  return target;
}

struct Setting {
  std::string_view name;
  std::string (*fallback)();
  void (*read)(Settings &, std::string_view);
  std::string (*print)(const Settings &);
};

constexpr std::array<Setting, 9> table{{
    {"cache_dir", default_cache_dir,
     [](Settings &s, std::string_view text) { s.cache_dir = parse_path(text); },
     [](const Settings &s) { return s.cache_dir.string(); }},
    {"memory_limit", [] { return std::string("64M"); },
     [](Settings &s, std::string_view text) { s.memory_limit_bytes = parse_bytes(text); },
     [](const Settings &s) { return std::to_string(s.memory_limit_bytes); }},
    {"disk_limit", [] { return std::string("128M"); },
     [](Settings &s, std::string_view text) { s.disk_limit_bytes = parse_bytes(text); },
     [](const Settings &s) { return std::to_string(s.disk_limit_bytes); }},
    {"threads", [] { return std::string("0"); },
     [](Settings &s, std::string_view text) { s.threads = parse_threads(text); },
     [](const Settings &s) { return std::to_string(s.threads); }},
    {"target", [] { return std::string("host"); },
     [](Settings &s, std::string_view text) { s.target = parse_runnable_target(text); },
     [](const Settings &s) { return to_string(s.target); }},
    {"worker", default_worker,
     [](Settings &s, std::string_view text) { s.worker = parse_path(text); },
     [](const Settings &s) { return s.worker.string(); }},
    {"worker_timeout", [] { return std::string("20"); },
     [](Settings &s, std::string_view text) { s.worker_timeout_seconds = parse_seconds(text); },
     [](const Settings &s) { return core::concat(s.worker_timeout_seconds); }},
    {"learning", [] { return std::string("1"); },
     [](Settings &s, std::string_view text) { s.learning = parse_switch(text); },
     [](const Settings &s) { return std::string(s.learning ? "1" : "0"); }},
    {"perf_map", [] { return std::string("0"); },
     [](Settings &s, std::string_view text) { s.perf_map = parse_switch(text); },
     [](const Settings &s) { return std::string(s.perf_map ? "1" : "0"); }},
}};

const Setting &find_setting(std::string_view name) {
  const auto *found = std::ranges::find(table, core::lower_case(name), &Setting::name);
  if (found == table.end())
    core::fail(Fault::input, "there is no setting ", core::quote(name),
               " (valid: ", core::join(table, ", ", std::mem_fn(&Setting::name)), ")");
  return *found;
}

void read_default(const Setting &setting, Settings &into) {
  std::string variable = "REAXIS_";
  for (const char letter : setting.name)
    variable += letter == '_' ? letter : char(letter - 'a' + 'A');
  // An empty variable counts as unset, except that an empty folder turns the disk cache off.
  if (const char *value = secure_getenv(variable.c_str());
      value && (*value || setting.name == "cache_dir")) {
    try {
      return setting.read(into, value);
    } catch (const core::Error &error) {
      log_warning("ignoring ", variable, "=", value, ": ", error.what());
    }
  }
  setting.read(into, setting.fallback());
}

struct Current {
  Current();

  StateMutex mutex;
  std::shared_ptr<const Settings> settings;
  std::atomic<uint64_t> version = 0;
  std::atomic<int> thread_count = 0; ///< 0 until it is worked out.
};
Current &current = *new Current;

Current::Current() {
  on_fork_in_child([] { current.thread_count = 0; });
}

bool replace(const std::shared_ptr<const Settings> &before, const Settings &after) {
  auto shared = std::make_shared<const Settings>(after);
  const std::lock_guard lock(current.mutex);
  if (current.settings != before)
    return false;
  current.settings = std::move(shared);
  ++current.version;
  current.thread_count = 0;
  return true;
}

} // namespace

std::shared_ptr<const Settings> settings() {
  while (true) {
    if (const std::lock_guard lock(current.mutex); current.settings)
      return current.settings;
    Settings defaults;
    for (const Setting &setting : table)
      read_default(setting, defaults);
    replace(nullptr, defaults);
  }
}

uint64_t settings_version() { return current.version; }

void set_setting(std::string_view name, std::optional<std::string_view> value) {
  const Setting &setting = find_setting(name);
  for (bool done = false; !done;) {
    const auto before = settings();
    Settings after = *before;
    try {
      value ? setting.read(after, *value) : read_default(setting, after);
    } catch (const core::Error &error) {
      core::fail(Fault::input, "cannot set ", name, " to ", core::quote(value.value_or("")), ": ",
                 error.what());
    }
    done = replace(before, after);
  }
}

std::string get_setting(std::string_view name) { return find_setting(name).print(*settings()); }

int default_thread_count() {
  if (const int known = current.thread_count.load(std::memory_order_relaxed))
    return known;
  const auto now = settings();
  const int count = now->threads > 0 ? now->threads : os::usable_cpu_count();
  if (const std::lock_guard lock(current.mutex); current.settings == now)
    current.thread_count = count;
  return count;
}

} // namespace reaxis::runtime

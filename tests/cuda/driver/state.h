// All that the test driver knows, and the rules that its functions share.

#pragma once

#include "tests/cuda/driver/grid.h"

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <unistd.h>

namespace reaxis::test::gpu {

enum Status {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialised = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  invalid_ptx = 218,
  invalid_handle = 400,
  not_found = 500,
  illegal_address = 700,
  capture_unsupported = 900,
  capture_invalidated = 901,
};

inline constexpr int capabilities[] = {90, 75};

struct Context {
  int device;
};

struct Module;
struct Function {
  const Kernel *kernel;
  std::weak_ptr<Module> module;
};

struct Module {
  const Context *context; ///< Null in a library, which serves any.
  Program program;
  std::map<std::pair<int, std::string>, uint64_t> globals;
};

using Work = std::deque<std::function<void()>>;

struct Stream {
  const Context *context;
  Work queued;
  std::optional<Work> captured;
  bool capture_is_broken = false;
};

struct Event {
  Stream *stream = nullptr;
  std::chrono::steady_clock::time_point time;
};

struct State {
  /// Throws a Status unless one is current.
  static Context &context();
  /// Of the current context, whose own null stands for.
  Stream &find_stream(void *handle);
  /// Adds `work` to the stream, or to the graph that it is captured into.
  void enqueue(void *stream, std::function<void()> work);
  /// Runs what it holds. A fault ends the use of every device, as it does on a GPU.
  void drain(Stream &stream);
  void drain_context();
  /// For a call that would break any capture in the process, unless the thread is relaxed.
  void check_safe_under_capture(const std::string &call, bool even_relaxed = false);
  uint64_t find_global(Module &module, const char *name);

  std::recursive_mutex mutex;
  pid_t process = 0;
  std::string fault;
  bool refuses_module = false;
  Context contexts[2] = {{0}, {1}};
  Stream default_streams[2] = {{&contexts[0]}, {&contexts[1]}};
  std::set<Stream *> streams;
  std::map<Module *, std::shared_ptr<Module>> modules;
  std::deque<Function> functions;
  Memory memory;
  TestDriverCounts counts{};
  uint64_t sampled_blocks = 0;
};

inline State &state = *new State;
inline thread_local std::vector<Context *> context_stack;
inline thread_local int capture_mode = 0;

/// The frame of every function of the driver.
Status guarded(const std::function<void()> &body);

} // namespace reaxis::test::gpu

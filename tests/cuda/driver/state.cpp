#include "tests/cuda/driver/state.h"

#include <cstdio>
#include <cstring>
#include <utility>

namespace reaxis::test::gpu {

Context &State::context() {
  if (context_stack.empty())
    throw Status(invalid_context);
  return *context_stack.back();
}

Stream &State::find_stream(void *handle) {
  constexpr uintptr_t legacy_stream = 1;
  if (uintptr_t(handle) <= legacy_stream)
    return default_streams[context().device];
  auto *stream = static_cast<Stream *>(handle);
  if (!streams.contains(stream) || stream->context != &context())
    throw Status(invalid_handle);
  return *stream;
}

void State::enqueue(void *handle, std::function<void()> work) {
  Stream &stream = find_stream(handle);
  (stream.captured ? *stream.captured : stream.queued).push_back(std::move(work));
}

void State::drain(Stream &stream) {
  if (stream.captured) {
    stream.capture_is_broken = true;
    throw Status(capture_unsupported);
  }
  for (const std::function<void()> &work : std::exchange(stream.queued, {}))
    work();
}

void State::drain_context() {
  drain(find_stream(nullptr));
  for (Stream *stream : streams)
    if (stream->context == &context())
      drain(*stream);
}

void State::check_safe_under_capture(const std::string &call, bool even_relaxed) {
  constexpr int relaxed = 2;
  for (Stream *stream : streams) {
    if (stream->captured && (even_relaxed || capture_mode != relaxed)) {
      stream->capture_is_broken = true;
      std::fprintf(stderr, "test driver: %s broke a capture\n", call.c_str());
      throw Status(capture_unsupported);
    }
  }
}

uint64_t State::find_global(Module &module, const char *name) {
  const auto found = module.program.globals.find(name);
  if (found == module.program.globals.end())
    throw Status(not_found);
  uint64_t &address = module.globals[{context().device, name}];
  if (const std::vector<uint8_t> &bytes = found->second; address == 0) {
    address = memory.reserve(bytes.size());
    std::memcpy(memory.allocate(address, bytes.size(), context().device).storage, bytes.data(),
                bytes.size());
  }
  return address;
}

Status guarded(const std::function<void()> &body) {
  if (state.process != getpid())
    return not_initialised;
  const std::lock_guard lock(state.mutex);
  try {
    if (state.fault.empty())
      body();
  } catch (const Status status) {
    return status;
  } catch (const std::bad_alloc &) {
    return out_of_memory;
  } catch (const Fault &fault) {
    state.fault = fault.what();
    std::fprintf(stderr, "test driver: %s\n", fault.what());
  }
  return state.fault.empty() ? success : illegal_address;
}

} // namespace reaxis::test::gpu

using reaxis::test::gpu::state;

void test_driver_counts(TestDriverCounts *counts) {
  const std::lock_guard lock(state.mutex);
  *counts = std::exchange(state.counts, {.launches = state.counts.launches});
  counts->modules = state.modules.size();
  counts->allocations = state.memory.allocation_count();
}

void test_driver_sample(uint64_t blocks) {
  const std::lock_guard lock(state.mutex);
  state.sampled_blocks = blocks;
}

void test_driver_restrict(uint64_t address, uint64_t bytes) {
  const std::lock_guard lock(state.mutex);
  if (reaxis::test::gpu::Allocation *holder = state.memory.find(address)) {
    holder->first_allowed = address;
    holder->end_allowed = address + bytes;
  }
}

const char *test_driver_take_fault() {
  thread_local std::string taken;
  const std::lock_guard lock(state.mutex);
  return (taken = std::exchange(state.fault, {})).c_str();
}

void test_driver_refuse_module() {
  const std::lock_guard lock(state.mutex);
  state.refuses_module = true;
}

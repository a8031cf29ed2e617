// A planned call allocates nothing and takes no lock. This program replaces the functions that
// would do either, so it stands alone.

#include <gtest/gtest.h>
#include <reaxis/reaxis.hpp>

#include <dlfcn.h>

namespace {
thread_local int slow_calls = 0;
}

void *operator new(size_t bytes) {
  ++slow_calls;
  return std::malloc(bytes);
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

extern "C" int pthread_mutex_lock(pthread_mutex_t *mutex) noexcept {
  ++slow_calls;
  return reinterpret_cast<int (*)(pthread_mutex_t *)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(
      mutex);
}

namespace reaxis {
namespace {

void serial_for(void *, void (*body)(void *, size_t), void *argument, size_t count) {
  for (size_t index = 0; index < count; ++index)
    body(argument, index);
}

TEST(Calls, AllocateNothingAndTakeNoLock) {
  constexpr int64_t rows = 600, columns = 500;
  std::vector<float> src(rows * columns), dst(src.size());
  const std::vector<int64_t> extents{rows}, src_shape{rows, columns}, dst_shape{columns, rows};
  for (const Backend backend : {Backend::generic, Backend::automatic}) {
    slow_calls = 0;
    const Plan small("f32[3,3] transpose()", {.backend = backend});
    const Plan large("f32[?,500] transpose()",
                     {.backend = backend, .accumulate = true, .scaled = true, .in_place = true});
    std::vector<std::byte> workspace(large.workspace_bytes({.extents = extents, .alpha = 2}));
    const Call call{
        .extents = extents, .alpha = 2, .workspace = workspace, .parallel_for = serial_for};
    EXPECT_GT(std::exchange(slow_calls, 0), 10);

    small(src.data(), dst.data());
    large(src.data(), dst.data(), call);
    large({src.data(), REAXIS_F32, 2, src_shape.data()},
          {dst.data(), REAXIS_F32, 2, dst_shape.data()}, call);
    EXPECT_EQ(std::exchange(slow_calls, 0), 0);
  }
}

TEST(Calls, LearnWithoutAllocatingOrLocking) {
  std::vector<float> src(400 * 300), dst(src.size() + 16);
  const Plan plan("f32[400,300] transpose()", {.threads = 1});
  slow_calls = 0;
  for (int call = 0; call < 2 * 60; ++call)
    plan(src.data(), dst.data() + call % 2);
  EXPECT_EQ(slow_calls, 0);
}

} // namespace
} // namespace reaxis

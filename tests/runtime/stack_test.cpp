// Calls on small stacks. Each test runs in a child process, since what goes wrong is a fault.

#include "tests/runtime/fixture.h"

#include <algorithm>
#include <csignal>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

namespace reaxis::test {
namespace {

using Body = std::function<void()>;

// A sanitizer's frames are several times as large, and it has to be told of each change of stack.
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

/// The wait status of a child that exits with 0 if `body` returns true.
int status_of(const std::function<bool()> &body) {
  int status = -1;
  if (const pid_t child = fork()) {
    waitpid(child, &status, 0);
    return status;
  }
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  _exit(body() ? 0 : 1);
}

void on_thread(size_t stack_bytes, Body body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<size_t>(stack_bytes, PTHREAD_STACK_MIN));
  const auto run = [](void *argument) -> void * {
    return (*static_cast<Body *>(argument))(), nullptr;
  };
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, &body) != 0)
    std::abort();
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

void on_small_threads(void *, void (*body)(void *, size_t), void *argument, size_t count) {
  for (size_t index = 0; index < count; ++index)
    on_thread(64 << 10, [&] { body(argument, index); });
}

class Stacks : public RuntimeTest {
protected:
  /// `body` is to leave the result of `c` in the sample that it is given.
  void expect_survives(const Case &c, const std::function<void(const Sample &)> &body) {
    const Sample sample(c, random);
    EXPECT_EQ(status_of([&] { return body(sample), sample.mismatch().empty(); }), 0) << c;
  }

  /// Keeps some 90 KiB on the stack.
  Plan staging(const Case &c) {
    return Plan(c.text(), {.backend = Backend::mlir,
                           .schedule = "tile(4,4) panel(64,100) block(900,100) stores(staged)"});
  }

  const Case large = transposition(1000, 700);
};

TEST_F(Stacks, AKernelWithALargeFrameRunsFromAnyThread) {
  const Plan plan = staging(large);
  expect_survives(large, [&](const Sample &sample) {
    on_thread(64 << 10, [&] { plan(sample.src(), sample.dst(), {.threads = 1}); });
  });
  expect_survives(large, [&](const Sample &sample) {
    plan(sample.src(), sample.dst(), {.parallel_for = on_small_threads, .threads = 2});
  });
  expect_survives(large, [&](const Sample &sample) {
    const Job job(plan, sample.src(), sample.dst());
    on_thread(64 << 10, [&] { job.run(0, 0, job.task_count(0)); });
  });

  const Case small = transposition(1000, 56);
  const Plan quick(small.text(),
                   {.schedule = "tile(4,4) panel(128,48) block(896,48) stores(staged)"});
  expect_survives(small, [&](const Sample &sample) {
    on_thread(64 << 10, [&] { quick(sample.src(), sample.dst()); });
  });
}

#ifndef SANITIZED

/// A stack above a guard page, below which lies memory that other processes see.
class Fibre {
public:
  explicit Fibre(size_t stack_bytes) : stack_bytes_(stack_bytes) {
    mprotect(memory_ + below_bytes, page_bytes, PROT_NONE);
  }
  ~Fibre() { munmap(memory_, total_bytes); }

  void run(Body body) const {
    static Body current;
    current = std::move(body);
    ucontext_t caller, own;
    getcontext(&own);
    own.uc_stack = {.ss_sp = memory_ + below_bytes + page_bytes, .ss_size = stack_bytes_};
    own.uc_link = &caller;
    makecontext(&own, [] { current(); }, 0);
    swapcontext(&caller, &own);
  }
  bool wrote_below_guard() const {
    return std::any_of(memory_, memory_ + below_bytes, std::identity());
  }

private:
  static constexpr size_t below_bytes = 256 << 10, total_bytes = 2 * below_bytes;
  const size_t page_bytes = sysconf(_SC_PAGESIZE);
  const size_t stack_bytes_;
  char *const memory_ = static_cast<char *>(
      mmap(nullptr, total_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

TEST_F(Stacks, AnyCallFitsIn32KiB) {
  const Fibre fibre(32 << 10);
  const Plan plan = staging(large);
  expect_survives(
      large, [&](const Sample &sample) { fibre.run([&] { plan(sample.src(), sample.dst()); }); });
  const Case c = Case("c64", {64, 48}).dynamic({0}).permute({1, 0}).cast("c128").with(2, 1);
  for (const Backend backend : {Backend::generic, Backend::mlir})
    expect_survives(c, [&](const Sample &sample) {
      fibre.run([&] {
        Plan(c.text(), {.backend = backend})(sample.src(), sample.dst(),
                                             {.extents = {64}, .alpha = 2, .beta = 1});
      });
    });
}

TEST_F(Stacks, OneThatIsTooSmallFaultsOnItsGuardPage) {
  const Case c = Case("u8", {64, 48}).permute({1, 0}).cast("f32").scale(2);
  const Plan plan(c.text(), on_generic);
  const Sample sample(c, random);
  int faults = 0;
  for (size_t stack_bytes = 2 << 10; stack_bytes < 24 << 10; stack_bytes += 1 << 10) {
    const Fibre fibre(stack_bytes);
    const int status =
        status_of([&] { return fibre.run([&] { plan(sample.src(), sample.dst()); }), true; });
    faults += status != 0 ? 1 : 0;
    EXPECT_TRUE(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV)) << stack_bytes;
    EXPECT_FALSE(fibre.wrote_below_guard()) << stack_bytes;
  }
  EXPECT_GT(faults, 0);
}

#endif

} // namespace
} // namespace reaxis::test

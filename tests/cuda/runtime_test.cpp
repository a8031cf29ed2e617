// How plans behave on a GPU. The suite AnyDriver also runs on a real one.

#include "tests/cuda/gpu.h"
#include "tests/runtime/fixture.h"

#include <reaxis/dlpack.h>

#include <sys/wait.h>
#include <thread>

namespace reaxis::test {
namespace {

Options on_gpu(Backend backend = Backend::mlir, std::optional<Mode> mode = {}, int index = 0) {
  return {.backend = backend, .mode = mode, .device = Device::cuda, .device_index = index};
}

TestDriverCounts counts() {
  TestDriverCounts now;
  TEST_DRIVER(test_driver_counts)(&now);
  return now;
}

/// A stream that does not wait for the default one.
class OwnStream {
public:
  explicit OwnStream(int index = 0) : device_(cuda::Device::get(index)) {
    EXPECT_EQ(call("cuStreamCreate", &handle, 1U), 0);
  }
  ~OwnStream() { call("cuStreamDestroy", handle); }

  void wait() const { EXPECT_EQ(call("cuStreamSynchronize", handle), 0); }

  /// A graph of what `enqueue` puts here, under the strictest mode of capture.
  std::shared_ptr<void> capture(const std::function<void()> &enqueue) const {
    void *graph = nullptr, *instance = nullptr;
    EXPECT_EQ(call("cuStreamBeginCapture", handle, 0), 0);
    EXPECT_NO_THROW(enqueue());
    if (call("cuStreamEndCapture", handle, &graph) != 0)
      throw std::runtime_error("the capture was broken");
    EXPECT_EQ(call("cuGraphInstantiateWithFlags", &instance, graph, 0ULL), 0);
    call("cuGraphDestroy", graph);
    return {instance, [this](void *made) { call("cuGraphExecDestroy", made); }};
  }
  void replay(const std::shared_ptr<void> &graph) const {
    EXPECT_EQ(call("cuGraphLaunch", graph.get(), handle), 0);
    wait();
  }

  void *handle = nullptr;

private:
  int call(const char *name, auto... arguments) const {
    const cuda::CurrentDevice current(device_);
    return call_driver(name, arguments...);
  }

  const cuda::Device &device_;
};

/// A Sample with its tensors on a GPU, aligned unless it is told otherwise.
struct GpuSample {
  GpuSample(const Case &c, Random &random, int index = 0, int64_t offset_bytes = 0)
      : sample(c, random,
               {.src_placement = Placement{Placement::Against::front, offset_bytes},
                .dst_placement = Placement{Placement::Against::front, offset_bytes}}),
        from(sample.source().buffer().bytes(), index),
        to(sample.destination().buffer().bytes(), index), src(from.of(sample.src())),
        dst(to.of(sample.dst())) {
    // An upload from the host's pages may still be on its way.
    cuda::CurrentDevice(cuda::Device::get(index)).calls.synchronise_context();
  }

  std::string mismatch() const { return to.copy_back(), sample.mismatch(); }

  Sample sample;
  Twin from, to;
  std::byte *src, *dst;
};

/// Two stages with a workspace between.
const Case unfused = Case("i32", {20, 30}).permute({1, 0}).reshape({20, 30}).permute({1, 0});

using AnyDriver = RuntimeTest;
using OnTestDriver = RuntimeTest;

TEST_F(AnyDriver, RunsOnTheCallersStreamWithItsWorkspaceOrWithout) {
  const OwnStream stream;
  const Plan plan(unfused.text(), on_gpu());
  const cuda::DeviceBuffer workspace(cuda::Device::get(0), plan.workspace_bytes());
  for (const size_t bytes : {size_t{0}, plan.workspace_bytes()}) {
    const GpuSample data(unfused, random);
    plan(data.src, data.dst,
         {.workspace = {bytes > 0 ? workspace.data() : nullptr, bytes}, .stream = stream.handle});
    stream.wait();
    EXPECT_EQ(data.mismatch(), "");
  }
}

TEST_F(AnyDriver, AGraphCapturesColdAndWarmCallsAndOutlivesThePlan) {
  const OwnStream stream;
  int64_t columns = 40;
  for (const Mode mode : {Mode::block, Mode::background}) {
    for (const Case &c : {transposition(++columns), unfused, transposition(++columns).scale(0.5)}) {
      // Pointers that are off need a kernel that the plan has not prepared.
      const GpuSample data(c, random, 0, mode == Mode::block ? 4 : 0);
      const auto graph = stream.capture([&] {
        Plan(c.text(), on_gpu(Backend::automatic, mode))(data.src, data.dst,
                                                         {.stream = stream.handle});
      });
      wait();
      clear_cache(REAXIS_CACHE_MEMORY);
      stream.replay(graph);
      EXPECT_EQ(data.mismatch(), "") << c;
    }
  }
}

TEST_F(AnyDriver, ACallThatAllocatesBreaksNoOtherStreamsCapture) {
  const OwnStream captured, other;
  const Plan plan(unfused.text(), on_gpu());
  const GpuSample first(unfused, random), second(unfused, random);
  const auto graph = captured.capture([&] {
    plan(first.src, first.dst, {.stream = captured.handle});
    plan(second.src, second.dst, {.stream = other.handle});
  });
  captured.replay(graph);
  other.wait();
  EXPECT_EQ(first.mismatch(), "");
  EXPECT_EQ(second.mismatch(), "");
}

TEST_F(AnyDriver, AFirstCallDoesNotWaitForTheCompiler) {
  use_gated_worker();
  const Case c = transposition(64, 48);
  const Plan plan(c.text(), on_gpu(Backend::automatic, Mode::background));
  for (const Backend tier : {Backend::generic, Backend::mlir}) {
    const GpuSample data(c, random);
    plan(data.src, data.dst);
    EXPECT_EQ(data.mismatch(), "");
    EXPECT_EQ(plan.tier(), tier);
    open_gate();
    plan.wait();
  }
}

TEST_F(AnyDriver, KernelsAreCachedAndEachAlignmentCompilesOnce) {
  const Case c = transposition(64, 48);
  const auto run_at = [&](const Plan &plan, int64_t offset_bytes) {
    const GpuSample data(c, random, 0, offset_bytes);
    plan(data.src, data.dst);
    EXPECT_EQ(data.mismatch(), "") << offset_bytes;
    return counted(&Stats::compiles);
  };
  const Plan plan(c.text(), on_gpu());
  EXPECT_EQ(run_at(plan, 0), 1U);
  EXPECT_EQ(run_at(plan, 32), 1U);
  EXPECT_EQ(run_at(plan, 4), 2U);
  EXPECT_EQ(run_at(plan, 12), 2U);
  EXPECT_EQ(run_at(plan, 1), 3U);
  clear_cache(REAXIS_CACHE_MEMORY);
  const Plan again(c.text(), on_gpu(Backend::mlir, Mode::cache_only));
  EXPECT_EQ(again.stages().front().origin, Origin::disk);
  EXPECT_EQ(run_at(again, 2), 3U); // No cache has that one, so the generic kernel runs.
}

TEST_F(AnyDriver, OneShotCallsComeToShareAKernel) {
  for (int64_t rows = 1; rows <= 24; ++rows) {
    const Case c = transposition(32, rows);
    const GpuSample data(c, random);
    const Numbers from{rows, 32}, to{32, rows};
    const DType type = REAXIS_BYTES(c.type.bytes);
    permute({data.src, type, 2, from.data()}, {data.dst, type, 2, to.data()}, {1, 0},
            on_gpu(Backend::automatic));
    EXPECT_EQ(data.mismatch(), "") << c;
    wait();
  }
  EXPECT_EQ(counted(&Stats::compiles), 1U);
  EXPECT_LE(counted(&Stats::one_shot_generic_calls), 3U);
}

TEST_F(AnyDriver, ThreadsRunOnePlanOnStreamsOfTheirOwn) {
  const Plan plan(unfused.text(), on_gpu(Backend::automatic, Mode::background));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int number = 0; number < 4; ++number)
    threads.emplace_back([&, number] {
      Random own(number);
      const OwnStream stream;
      for (int call = 0; call < 5; ++call) {
        const GpuSample data(unfused, own, 0, 4 * (call % 2));
        plan(data.src, data.dst, {.stream = stream.handle});
        stream.wait();
        EXPECT_EQ(data.mismatch(), "");
      }
    });
}

TEST_F(AnyDriver, OffsetsBeyond32Bits) {
  constexpr int64_t stride = (int64_t{1} << 31) + 4096, rows = 3, columns = 80;
  const cuda::Device &device = cuda::Device::get(0);
  std::vector<std::byte> dense(rows * columns), found(columns);
  random.fill(dense);
  const cuda::DeviceBuffer sparse(device, (rows - 1) * stride + columns), first(device, dense);
  const std::string strides = "{" + std::to_string(stride) + ",1}";
  for (const Backend backend : {Backend::generic, Backend::mlir}) {
    for (const std::string steps : {"", " scale(1) cast(u8)"}) {
      for (int64_t row = 0; row < rows; ++row)
        sparse.upload(std::vector<std::byte>(columns), row * stride);
      Plan("u8[80,3] transpose()" + steps + " into" + strides, on_gpu(backend))(first.data(),
                                                                                sparse.data());
      for (int64_t row = 0; row < rows; ++row) {
        sparse.download(found, row * stride);
        for (int64_t column = 0; column < columns; ++column)
          ASSERT_EQ(found[column], dense[column * rows + row]);
      }
      const cuda::DeviceBuffer last(device, dense.size());
      Plan("u8[3,80]" + strides + " transpose()" + steps, on_gpu(backend))(sparse.data(),
                                                                           last.data());
      std::vector<std::byte> restored(dense.size());
      last.download(restored);
      EXPECT_EQ(restored, dense);
    }
  }
}

TEST_F(AnyDriver, ArithmeticTooLongForTheUsualParameters) {
  Case c("f32", {9, 11});
  for (int step = 0; step < 120; ++step)
    c.scale(step % 2 == 0 ? 1.25 : 0.81).cast(step % 2 == 0 ? "f64" : "f32");
  for (const Backend backend : {Backend::generic, Backend::mlir}) {
    const GpuSample data(c, random);
    Plan(c.text(), on_gpu(backend))(data.src, data.dst);
    EXPECT_EQ(data.mismatch(), "");
  }
}

TEST_F(AnyDriver, TuningLeavesARecordThatLaterPlansFollow) {
  const Case c = transposition(96, 80);
  Options tuning = on_gpu();
  tuning.tuning_seconds = 600;
  int64_t tried = 0;
  tuning.on_progress = [&](const Progress &progress) { tried = progress.candidates_tried; };
  const std::string best = Plan(c.text(), tuning).stages().front().schedule;
  EXPECT_GT(tried, 3);
  EXPECT_EQ(cache_files(".tuning").size(), 1U);
  clear_cache();
  const Plan later(c.text(), on_gpu());
  EXPECT_EQ(later.stages().front().schedule, best);
  const GpuSample data(c, random, 0, 2);
  later(data.src, data.dst);
  EXPECT_EQ(data.mismatch(), "");
}

TEST_F(AnyDriver, DlpackTensorsRunWhereThePlanDoes) {
  const Case c = Case("f32", {6, 9}).permute({1, 0});
  const GpuSample data(c, random);
  int64_t wide[] = {6, 9}, tall[] = {9, 6};
  const DLTensor src{data.src, {kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, wide};
  const DLTensor dst{data.dst, {kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, tall};
  const auto run = [&](const Options &options) {
    check(reaxis_plan_run_dlpack(Plan(c.text(), options).get(), &src, &dst, nullptr));
  };
  EXPECT_THAT([&] { run({}); }, Fails(REAXIS_ERROR_INPUT, "on a CUDA device"));
  run(on_gpu());
  EXPECT_EQ(data.mismatch(), "");
}

TEST_F(AnyDriver, RefusesByNameWhatAGpuDoesNotDo) {
  const Case c = transposition(8);
  const GpuSample data(c, random);
  const Plan plan(c.text(), on_gpu());
  const auto making = [&](const std::function<void(Options &)> &change) {
    return [&, change] {
      Options options = on_gpu();
      change(options);
      const Plan refused(c.text(), options);
    };
  };
  const auto bad = [](const char *words) { return Fails(REAXIS_ERROR_INPUT, words); };
  EXPECT_THAT(making([](Options &o) { o.backend = Backend::halide; }), bad("halide"));
  EXPECT_THAT(making([](Options &o) { o.in_place = true; }), bad("in place"));
  EXPECT_THAT(making([](Options &o) { o.one_buffer = true; }), bad("in place"));
  EXPECT_THAT(making([](Options &o) { o.schedule = "vector(32) tile(1,1)"; }),
              bad("no field 'vector'"));
  EXPECT_THAT(making([](Options &o) { o.device_index = -1; }), bad("negative"));
  EXPECT_THAT(making([](Options &o) { o.device_index = 63; }),
              Fails(REAXIS_ERROR_UNAVAILABLE, "no CUDA device 63"));
  EXPECT_THAT([&] { Job(plan, data.src, data.dst); }, bad("no jobs"));
  EXPECT_THAT([&] { Plan(c.text()).inverse(on_gpu()); }, bad("device of its plan"));
  EXPECT_THAT([&] { Plan(c.text())(data.sample.src(), data.sample.dst(), {.stream = data.src}); },
              bad("runs on the CPU"));
  EXPECT_THAT([&] { plan(data.sample.src(), data.dst); },
              bad("the source is not in a GPU's memory"));
  EXPECT_THAT([&] { plan(data.src, data.sample.dst()); }, bad("the destination is not in"));
  std::vector<std::byte> on_host(1 << 14);
  const GpuSample two(unfused, random);
  EXPECT_THAT([&] { Plan(unfused.text(), on_gpu())(two.src, two.dst, {.workspace = on_host}); },
              bad("the workspace is not in"));
}

TEST_F(AnyDriver, TheChildOfAForkIsToldToSpawn) {
  const Case c = transposition(8);
  const GpuSample data(c, random);
  std::optional<Plan> plan(std::in_place, c.text(), on_gpu());
  const pid_t child = fork();
  if (child == 0) {
    const bool refuses = testing::Matches(Fails(REAXIS_ERROR_UNAVAILABLE, "'spawn'"))(
        [&] { (*plan)(data.src, data.dst); });
    plan.reset();
    _exit(refuses && reaxis_cache_clear(REAXIS_CACHE_MEMORY) == REAXIS_OK ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(OnTestDriver, ACallOnlyEnqueuesAndLeavesTheContextAsItWas) {
  const OwnStream stream;
  const GpuSample data(unfused, random);
  const Plan plan(unfused.text(), on_gpu());
  const TestDriverCounts before = counts();
  plan(data.src, data.dst, {.stream = stream.handle});
  EXPECT_EQ(counts().launches, before.launches + 2);
  EXPECT_EQ(counts().modules, before.modules);
  EXPECT_NE(data.mismatch(), "");
  cuda::Context current = nullptr;
  cuda::driver().get_current_context(&current);
  EXPECT_EQ(current, nullptr);
  stream.wait();
  EXPECT_EQ(data.mismatch(), "");
  EXPECT_EQ(counts().allocations, before.allocations);
}

TEST_F(OnTestDriver, EachDeviceHasItsOwnTargetAndMemory) {
  const Case c = transposition(12, 16);
  const GpuSample first(c, random), second(c, random, 1);
  const Plan plan(c.text(), on_gpu(Backend::mlir, {}, 1));
  const uint64_t launches = counts().launches;
  EXPECT_THAT([&] { plan(first.src, second.dst); },
              Fails(REAXIS_ERROR_INPUT, "is on CUDA device 0"));
  EXPECT_THAT([&] { Plan("u8[100000]", on_gpu())(first.src, first.src - 100000); },
              Fails(REAXIS_ERROR_INPUT, "reaches past the end"));
  EXPECT_EQ(counts().launches, launches);
  const cuda::CurrentDevice other(cuda::Device::get(0));
  plan(second.src, second.dst);
  EXPECT_EQ(second.mismatch(), "");
  EXPECT_THAT(list_cache(), testing::Contains(testing::Field(&CacheEntry::target, "sm_75")));

  cuda::Address managed = 0;
  ASSERT_EQ(call_driver("cuMemAllocManaged", &managed, size_t{4096}, 1U), 0);
  EXPECT_NO_THROW(plan.inverse(Options{})(second.dst, reinterpret_cast<void *>(managed)));
  cuda::CurrentDevice(cuda::Device::get(1)).calls.free(managed);
}

TEST_F(OnTestDriver, OnlyClearingTheCacheUnloadsAndItWaitsFirst) {
  const Case c = transposition(52), kept = transposition(56);
  const GpuSample data(c, random), other(kept, random);
  const Plan held(kept.text(), on_gpu());
  const uint64_t before = counts().modules;
  const OwnStream stream;
  Plan(c.text(), on_gpu())(data.src, data.dst, {.stream = stream.handle});
  set_setting("memory_limit", "0");
  EXPECT_EQ(counts().modules, before + 1);
  EXPECT_EQ(Plan(c.text(), on_gpu()).tier(), Backend::mlir);
  EXPECT_EQ(counts().modules, before + 1);
  clear_cache(REAXIS_CACHE_MEMORY);
  EXPECT_EQ(counts().modules, before);
  EXPECT_EQ(data.mismatch(), "");
  held(other.src, other.dst);
  EXPECT_EQ(other.mismatch(), "");
}

TEST_F(OnTestDriver, RefusedPtxIsReportedWithItsLogAndLaunchesNothing) {
  const Case c = Case("i32", {21, 30}).permute({1, 0}).reshape({21, 30}).permute({1, 0});
  const GpuSample data(c, random);
  warm(c.text(), on_gpu(Backend::mlir, Mode::background));
  wait();
  const Plan plan(c.text(), on_gpu(Backend::mlir, Mode::background));
  const uint64_t launches = counts().launches;
  TEST_DRIVER(test_driver_refuse_module)();
  for (int call = 0; call < 2; ++call)
    EXPECT_THAT([&] { plan(data.src, data.dst); },
                Fails(REAXIS_ERROR_UNAVAILABLE, "CUDA_ERROR_INVALID_PTX: it was told to refuse"));
  EXPECT_EQ(counts().launches, launches);
}

} // namespace
} // namespace reaxis::test

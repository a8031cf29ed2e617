// What is particular to the Halide back end. tests/differential runs it on planned schedules.

#include "compiler/driver/backends.h"
#include "compiler/driver/compiler.h"
#include "compiler/driver/explain.h"
#include "compiler/tuner/tuner.h"
#include "runtime/core/support/error.h"
#include "runtime/os/file.h"
#include "runtime/os/host.h"
#include "tests/compiler/schedule_check.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

using core::BackendId;
using core::Problem;
using core::Schedule;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Stores = Schedule::Stores;

const compiler::Backend &halide = compiler::backend_of(BackendId::halide);

core::KernelSpec spec_of(const std::string &problem, const std::string &schedule = "",
                         std::string_view level = "x86-64-v3") {
  return {core::parse_problem(problem), core::parse_target(level), BackendId::halide, schedule};
}

Kernel load_for_host(const std::string &problem, const std::string &schedule = "") {
  const core::Target host = os::host_target();
  return load(spec_of(
      problem, schedule.empty() ? "" : core::concat("vector(", host.vector_bytes(), ") ", schedule),
      host.level().name));
}

std::string objection_to(const core::KernelSpec &spec) {
  try {
    compiler::compile(spec);
  } catch (const core::Error &error) {
    EXPECT_EQ(error.fault(), core::Fault::input);
    return error.what();
  }
  return "accepted";
}

TEST(Halide, IsLoadedOnlyWhenAskedFor) {
  const auto is_loaded = [] {
    return os::read_file("/proc/self/maps", 1 << 24).value().find("libHalide") != std::string::npos;
  };
  const auto in_fresh_process = [&] {
    core::KernelSpec spec = spec_of("bytes4 [64:4:256, 64:256:4]");
    for (const BackendId backend : {BackendId::mlir, BackendId::automatic, BackendId::halide}) {
      spec.backend = backend;
      compiler::compile(spec);
      if (is_loaded() != (backend == BackendId::halide))
        std::_Exit(1);
    }
    std::_Exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(in_fresh_process(), testing::ExitedWithCode(0), "");
}

TEST(Halide, RandomSchedulesOfMovements) {
  check_random_schedules(BackendId::halide, 1, 80, {.min_elements = 200, .max_elements = 30'000});
}

TEST(Halide, RandomSchedulesOfArithmetic) {
  check_random_schedules(BackendId::halide, 2, 40,
                         {.min_elements = 100, .max_elements = 5000, .arithmetic = true});
}

TEST(Halide, RandomStreamedSchedulesAtEveryAlignment) {
  Random random(3);
  const char *types[] = {"u8", "f16", "f32", "f64", "c128", "bytes3"};
  for (int index = 0; index < scaled(24); ++index) {
    Case c(types[index % 6], {2, 64 * random.between(1, 3), random.between(2, 70)});
    c.dynamic(index % 4 == 1 ? Numbers{1} : Numbers{});
    c.flip(index % 5 == 0 ? Numbers{2} : Numbers{}).permute({0, 2, 1});
    const auto streamed = [&](const Problem &problem, const core::Target &target) {
      for (;;)
        if (Schedule schedule = random_halide_schedule(problem, target, random);
            schedule.stores == Stores::streamed)
          return schedule;
    };
    // A span of whole lines that ends at a guard page starts on a line.
    check_schedules(BackendId::halide, c, random, streamed,
                    index % 4 == 3 ? SampleOptions{} : SampleOptions{.dst_placement = Placement{}});
  }
}

TEST(Halide, RandomRequestsPlannedForStreaming) {
  Random random(4);
  for (int index = 0; index < scaled(30); ++index) {
    const CaseOptions options{
        .min_elements = 2000, .max_elements = 60'000, .arithmetic = index % 3 == 0};
    check_schedules(BackendId::halide, random_case(random, options), random,
                    [](const auto &problem, const auto &target) {
                      const auto planner = halide.planner(problem, target);
                      return planner->make_schedule(planner->choose_recipe(Stores::streamed));
                    });
  }
}

// Halide's simplifier would merge these casts if it saw them side by side.
TEST(Halide, AChainOfCastsKeepsEachStep) {
  Random random(5);
  const std::vector<Type> chains[] = {
      {"i64", "f64", "f32"}, {"u64", "f64", "f32"}, {"i64", "i32", "i64"}, {"u32", "i32", "f64"},
      {"i32", "f32", "i32"}, {"f64", "f32", "f16"}, {"i32", "f32", "f64"}, {"i8", "u64", "f32"},
      {"f32", "i32", "i8"},  {"i64", "f32", "f64"}, {"f16", "f64", "f16"}, {"u64", "i32", "f32"}};
  for (const std::vector<Type> &types : chains) {
    SampleOptions data{.src_elements = awkward_elements(types[0])};
    // Just above a tie of f32, by less than f64 can hold.
    const int64_t rounds_twice = (int64_t{1} << 60) + (int64_t{1} << 36) + 1;
    const auto bytes = std::as_bytes(std::span(&rounds_twice, 1));
    data.src_elements.insert(data.src_elements.end(), bytes.begin(), bytes.end());
    check_schedules(
        BackendId::halide,
        Case(types[0], {std::ssize(data.src_elements) / types[0].bytes})
            .cast(types[1])
            .cast(types[2]),
        random,
        [](const auto &problem, const auto &target) {
          return halide.planner(problem, target)->plan().schedules.front();
        },
        data);
  }
}

// Halide's LLVM turns these loops into calls of memcpy and memset.
TEST(Halide, ImportsNothingForALoopOfOneStore) {
  Random random(6);
  const auto one_by_one = [](const Problem &problem, const core::Target &target) {
    Schedule schedule = core::scalar_schedule(problem);
    schedule.vector_bytes = target.vector_bytes();
    schedule.panel.back() = schedule.block.back() = 21;
    return schedule;
  };
  for (const int64_t length : {21, 5001}) {
    check_schedules(BackendId::halide, Case("u8", {3, length}).flip({0}), random, one_by_one);
    check_schedules(BackendId::halide, Case("u8", {3, length}).strided({1, 0}), random, one_by_one);
  }
}

TEST(Halide, PlannedBroadcastsAndReversalsOfEveryWidth) {
  Random random(10);
  const auto planned = [](const Problem &problem, const core::Target &target) {
    return halide.planner(problem, target)->plan().schedules.front();
  };
  for (const Type type : {"u8", "f16", "bytes3", "f32", "f64", "c128"})
    for (const int64_t stride : {int64_t{0}, -type.bytes})
      check_schedules(BackendId::halide, Case(type, {700}).strided({stride}).dynamic({0}), random,
                      planned);
  check_schedules(BackendId::halide, Case("u8", {700}).strided({0}).dynamic({0}).cast("f32"),
                  random, planned);
}

// In each of these, a block is one element on some side, or has only a stride given at the call.
TEST(Halide, PrefetchesOfBlocksWithNoKnownStride) {
  Random random(11);
  const Case transpose = Case("u8", {9, 21}).dynamic({0, 1}).permute({1, 0});
  for (const core::Box &block : {core::Box{1, 1}, core::Box{8, 1}, core::Box{1, 8}}) {
    const auto prefetching = [&](const Problem &problem, const core::Target &target) {
      Schedule schedule = core::scalar_schedule(problem);
      schedule.vector_bytes = target.vector_bytes();
      schedule.panel = schedule.block = block;
      schedule.prefetch_src = schedule.prefetch_dst = true;
      return schedule;
    };
    check_schedules(BackendId::halide, transpose, random, prefetching);
    check_schedules(BackendId::halide, Case(transpose).strided({0, -1}), random, prefetching);
  }
}

TEST(Halide, DeclinesWithAReason) {
  const std::string transpose = "bytes4 [512:4:2048, 512:2048:4]";
  EXPECT_EQ(objection_to(spec_of(transpose, "vector(32) tile(8,16)")), "accepted");
  EXPECT_THAT(objection_to(spec_of(transpose, "vector(32) tile(8,16) stores(staged)")),
              AllOf(HasSubstr("Halide back end declines"), HasSubstr("stores(staged)")));
  EXPECT_THAT(objection_to(spec_of(transpose, "vector(32) tile(8,16) stores(streamed)")),
              AllOf(HasSubstr("otherwise(...)"), HasSubstr("stores(staged)")));
  EXPECT_THAT(objection_to(spec_of(transpose, "vector(16) tile(8,16)")), HasSubstr("vector(32)"));
  EXPECT_THAT(objection_to(spec_of(transpose, "vector(32) tile(2,512)")), HasSubstr("unrolls"));
  EXPECT_THAT(objection_to(spec_of("bytes1 [4096:-1:1]", "vector(32) tile(2048)")),
              HasSubstr("lanes"));
  EXPECT_THAT(objection_to(spec_of("bytes1 [8:1:4294967296, 8:8:1]", "vector(32) tile(8,8)")),
              HasSubstr("32-bit"));
}

TEST(Halide, EveryFieldOfAScheduleChangesTheCode) {
  const std::string problem = "bytes4 [1000:4:4096, 1024:4000:4]";
  const auto code = [&](const std::string &boxes, const std::string &field = "") {
    return compiler::compile(spec_of(problem, "vector(32) " + boxes + " " + field)).image;
  };
  const std::string boxes = "tile(16,16) panel(32,32) block(64,64)";
  const std::vector<std::byte> plain = code(boxes);
  EXPECT_TRUE(code(boxes) == plain);
  for (const char *other :
       {"tile(8,16) panel(32,32) block(64,64)", "tile(16,16) panel(32,64) block(64,64)",
        "tile(16,16) panel(32,32) block(64,128)"})
    EXPECT_FALSE(code(other) == plain) << other;
  for (const char *field : {"tile_order(1,0)", "panel_order(1,0)", "block_order(1,0)",
                            "tails(scalar)", "prefetch(src)", "prefetch(dst)"})
    EXPECT_FALSE(code(boxes, field) == plain) << field;
}

TEST(Halide, StreamsWithAFenceOnlyWhenToldTo) {
  const auto assembly = [](const std::string &problem, const std::string &stores) {
    return compiler::print_listing(spec_of(problem, "vector(32) tile(8,16) " + stores), "asm");
  };
  for (const char *problem : {"bytes4 [64:4:256, 64:256:4]", "bytes4 [64:4:4*?0, ?0:256:4]"}) {
    EXPECT_THAT(assembly(problem, "stores(streamed) prefetch(src) otherwise(vector(32))"),
                AllOf(testing::ContainsRegex("vmovnt[a-z]+\t%ymm"), HasSubstr("sfence"),
                      Not(HasSubstr("movnti"))));
    EXPECT_THAT(assembly(problem, ""), AllOf(Not(HasSubstr("movnt")), Not(HasSubstr("sfence"))));
  }
}

TEST(Halide, PrefetchesLookAtTheNextBlock) {
  const core::KernelSpec spec = spec_of("bytes4 [512:4:2048, 512:2048:4]",
                                        "vector(32) tile(16,16) block(64,64) prefetch(src,dst)");
  // The third dimension's stride leads there, and nothing else would use it but at index 0.
  EXPECT_THAT(compiler::print_listing(spec, "halide"),
              AllOf(HasSubstr("prefetch(src, "), HasSubstr("prefetch(old, "),
                    HasSubstr("src.stride.2"), HasSubstr("old.stride.2")));
  EXPECT_THAT(compiler::print_listing(spec, "asm"),
              AllOf(HasSubstr("prefetcht0"), Not(HasSubstr("prefetchnta"))));
}

TEST(Halide, StridesGivenAtTheCallMayPass32Bits) {
  constexpr int64_t rows = 4, columns = 40;
  const Kernel scatter = load_for_host("bytes1 [4:1:?0, 40:4:1]", "tile(4,8) block(4,16)");
  const Kernel gather = load_for_host("bytes1 [40:1:4, 4:?0:1]", "tile(8,4) block(16,4)");
  const std::vector<std::byte> dense = [] {
    std::vector<std::byte> bytes(rows * columns);
    Random(7).fill(bytes);
    return bytes;
  }();
  for (const int64_t stride : {int64_t{64}, int64_t{1} << 28, int64_t{1} << 30,
                               (int64_t{1} << 31) + 1, (int64_t{1} << 32) + 64}) {
    const GuardedBuffer sparse((rows - 1) * stride + columns);
    const core::KernelParams params{&stride};
    scatter(dense.data(), sparse.data(), &params, 0, core::all_tasks);
    for (int64_t at = 0; at < rows * columns; ++at)
      ASSERT_EQ(sparse.data()[at % rows * stride + at / rows], dense[at]) << stride;
    std::vector<std::byte> restored(dense.size());
    gather(sparse.data(), restored.data(), &params, 0, core::all_tasks);
    EXPECT_EQ(restored, dense) << stride;
  }
}

TEST(Halide, ExtentsMayPass32Bits) {
  constexpr int64_t bytes = (int64_t{1} << 32) + 1001, checked = 1000;
  const GuardedBuffer src(bytes), dst(bytes);
  Random random(8);
  const core::KernelParams params{&bytes};
  for (const std::string &extent : {std::to_string(bytes), std::string("?0")}) {
    const Kernel reverse = load_for_host("bytes1 [" + extent + ":-1:1]");
    random.fill({src.data(), checked});
    random.fill({src.data() + bytes - checked, checked});
    // Only the ends, which leaves the memory between them untouched.
    const int64_t task_count = reverse(nullptr, nullptr, &params, 0, 0);
    reverse(src.data(), dst.data(), &params, 0, 2);
    reverse(src.data(), dst.data(), &params, task_count - 2, task_count);
    for (int64_t at = 0; at < checked; ++at) {
      ASSERT_EQ(dst.data()[at], src.data()[bytes - 1 - at]) << extent;
      ASSERT_EQ(dst.data()[bytes - 1 - at], src.data()[at]) << extent;
    }
  }
}

TEST(Halide, AnExtentOfZeroLeavesNoTasks) {
  const int64_t extent = 0;
  const core::KernelParams params{&extent};
  EXPECT_EQ(load_for_host("bytes4 [8:4:4*?0, ?0:32:4]")(nullptr, nullptr, &params, 0, 99), 0);
}

TEST(Halide, ExplainsTheAlgorithmTheScheduleAndTheStatement) {
  core::KernelSpec spec =
      spec_of("bytes4 [100:-4:256, 64:400:4]", "vector(32) tile(8,16) block(32,64)");
  EXPECT_THAT(compiler::print_listing(spec, "halide"),
              AllOf(HasSubstr("input(i0, i1) = src(src.dim(0).max() - i0, i1);"),
                    HasSubstr("dst(i1, i0) = input(i0, i1);"),
                    HasSubstr(".split(i0, i0_panel, i0, 8, TailStrategy::ShiftInwards)"),
                    HasSubstr(".reorder_storage(i1, i0)"), HasSubstr("produce dst")));
  EXPECT_THROW(compiler::print_listing(spec, "mlir-vector"), core::Error);
  spec.backend = BackendId::mlir;
  EXPECT_THROW(compiler::print_listing(spec, "halide"), core::Error);
}

TEST(Halide, AScheduleWithoutABackEndGoesToMlir) {
  core::KernelSpec spec = spec_of("bytes4 [64:4:256, 64:256:4]", "vector(32) tile(8,16)");
  spec.backend = BackendId::automatic;
  EXPECT_EQ(compiler::compile(spec).backend, BackendId::mlir);
}

TEST(Halide, TunerStaysWithItAndReturnsARightKernel) {
  Random random(9);
  const Sample sample(Case("f32", {64, 40}).permute({1, 0}), random);
  int candidates = 0;
  run_stages(sample, random, [&](const Problem &problem) {
    // A budget that cannot run out, so that the search ends by itself.
    const core::Kernel kernel =
        compiler::tune({problem, os::host_target(), BackendId::halide}, 600,
                       [&](const auto &report) { candidates = report.candidates_tried; });
    EXPECT_EQ(kernel.backend, BackendId::halide);
    return load({problem, os::host_target(), kernel.backend, kernel.schedule});
  });
  EXPECT_EQ(sample.mismatch(), "");
  EXPECT_GT(candidates, 5);
}

} // namespace
} // namespace reaxis::test

// NEON kernels, planned and random, run under emulation against the reference.

#include "compiler/driver/compiler.h"
#include "runtime/core/support/error.h"
#include "tests/compiler/job.h"
#include "tests/compiler/random_schedule.h"

#include <gtest/gtest.h>

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace reaxis::test {
namespace {

/// As aarch64_runner.c reads it.
struct Call {
  int64_t file_bytes, entry, src, dst, extents, factors, first_task, end_task, task_count;
  int64_t operands[core::max_operands];
};

/// How much of the source a kernel reads, or of one of its operands.
int64_t bytes_read(const core::Problem &problem, std::span<const int64_t> extents,
                   std::optional<size_t> operand = {}) {
  core::Problem reading{problem.all_loops(), problem.src_element_bytes};
  if (operand) {
    reading.src_element_bytes = problem.epilogue->operand_types()[*operand].bytes;
    for (core::Loop &loop : reading.loops)
      loop.src_stride_bytes = loop.operand_strides_bytes[*operand];
  }
  return core::span_bytes(reading, core::Side::src, extents);
}

int64_t emulate(const core::Kernel &kernel, const core::Problem &problem, const void *src,
                void *dst, const core::KernelParams &params, int64_t first_task, int64_t end_task) {
  constexpr int64_t page_bytes = 4096;
  const std::span extents(params.extents, problem.symbol_count());
  const int64_t dst_bytes = core::span_bytes(problem, core::Side::dst, extents);

  std::vector<std::byte> file(sizeof(Call));
  const auto append = [&](const void *data, int64_t bytes, bool keeps_alignment = true) {
    const int64_t offset = (std::ssize(file) / page_bytes + 1) * page_bytes +
                           (keeps_alignment ? reinterpret_cast<intptr_t>(data) % 64 : 0);
    file.resize(offset + bytes);
    std::copy_n(static_cast<const std::byte *>(data), bytes, file.begin() + offset);
    return offset;
  };
  Call call{.entry = append(kernel.image.data(), std::ssize(kernel.image), false) +
                     static_cast<int64_t>(kernel.entry_offset),
            .src = append(src, bytes_read(problem, extents)),
            .dst = append(dst, dst_bytes),
            .extents = append(extents.data(), static_cast<int64_t>(extents.size_bytes())),
            .factors = append(params.factors,
                              problem.epilogue ? 16 * problem.epilogue->factor_count() : 0),
            .first_task = first_task,
            .end_task = end_task};
  for (size_t operand = 0; operand < problem.operand_count(); ++operand)
    call.operands[operand] =
        append(params.operands[operand], bytes_read(problem, extents, operand));
  call.file_bytes = std::ssize(file);
  std::memcpy(file.data(), &call, sizeof call);

  const int descriptor = memfd_create("call", 0);
  EXPECT_EQ(write(descriptor, file.data(), file.size()), call.file_bytes);
  const std::string command =
      core::concat("qemu-aarch64 '" AARCH64_RUNNER "' 0<>/dev/fd/", descriptor);
  EXPECT_EQ(std::system(command.c_str()), 0); // NOLINT(bugprone-command-processor)
  EXPECT_EQ(pread(descriptor, dst, dst_bytes, call.dst), dst_bytes);
  EXPECT_EQ(pread(descriptor, &call, sizeof call, 0), static_cast<ssize_t>(sizeof call));
  close(descriptor);
  return call.task_count;
}

Kernel emulated(const core::KernelSpec &spec) {
  return [kernel = compiler::compile(spec), problem = spec.problem](
             const void *src, void *dst, const core::KernelParams *params, int64_t first,
             int64_t end) { return emulate(kernel, problem, src, dst, *params, first, end); };
}

void check_random_cases(uint64_t seed, int count, const CaseOptions &options,
                        core::BackendId backend = core::BackendId::mlir) {
  const core::Target target{core::Architecture::aarch64};
  Random random(seed);
  for (int index = 0; index < count && !testing::Test::HasFailure(); ++index) {
    const Case c = random_case(random, options);
    SCOPED_TRACE(c);
    const Sample sample(c, random);
    run_stages(sample, random, [&](const core::Problem &problem) {
      core::KernelSpec spec{problem, target, backend};
      if (index % 2 == 1)
        spec.schedule = core::to_string(backend == core::BackendId::halide
                                            ? random_halide_schedule(problem, target, random)
                                            : random_schedule(problem, random));
      return emulated(spec);
    });
    ASSERT_EQ(sample.mismatch(), "");
  }
}

TEST(AArch64, Movements) { check_random_cases(1, 60, {.min_elements = 500}); }
TEST(AArch64, Arithmetic) { check_random_cases(2, 60, {.min_elements = 100, .arithmetic = true}); }

TEST(AArch64, CutsOperandsSumsAndNarrowTypes) {
  Random random(5);
  for (const char *text : jobs_with_steps) {
    const Job job(text, random);
    const Bytes result = job.run([](const core::Problem &problem) {
      return emulated({problem, core::Target{core::Architecture::aarch64}});
    });
    EXPECT_TRUE(result == job.expected()) << text;
  }
}

#ifdef REAXIS_TEST_HALIDE
TEST(AArch64, Halide) {
  check_random_cases(3, 16, {.min_elements = 500}, core::BackendId::halide);
  check_random_cases(4, 24, {.min_elements = 100, .arithmetic = true}, core::BackendId::halide);
}
#endif

} // namespace
} // namespace reaxis::test

// The test driver catches what it claims to.

#include "tests/cuda/gpu.h"

#include <gmock/gmock.h>

namespace reaxis::test {
namespace {

/// What the driver makes of a block of 64 threads that has `body`, with the address of 256 bytes in
/// %p, the thread's number in %t, and that of 256 bytes of shared memory in %s.
std::string fault_of(const std::string &body) {
  const std::string ptx = ".version 8.1 .target sm_75 .address_size 64\n"
                          ".visible .entry k(.param .u64 p) {\n"
                          ".shared .align 16 .b8 s[256];\n"
                          "ld.param.b64 %p, [p]; mov.u32 %t, %tid.x; mov.b64 %s, s;\n"
                          "mul.wide.u32 %o, %t, 4; add.s64 %own, %s, %o;\n" +
                          body + " ret; }";
  const cuda::CurrentDevice current(cuda::Device::get(0));
  const cuda::DeviceBuffer buffer(current.device, 256);
  char log[200] = "";
  cuda::JitOption options[] = {cuda::JitOption::error_log, cuda::JitOption::error_log_bytes};
  void *values[] = {log, reinterpret_cast<void *>(sizeof log)};
  cuda::Module module = nullptr;
  if (current.calls.load_module.unchecked(&module, ptx.c_str(), 2, options, values) != 0)
    return log;
  cuda::Function kernel = nullptr;
  current.calls.get_function(&kernel, module, "k");
  cuda::Address address = buffer.address();
  void *arguments[] = {&address};
  current.calls.launch(kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr);
  current.calls.synchronise_context.unchecked();
  const std::string fault = TEST_DRIVER(test_driver_take_fault)();
  current.calls.unload_module(module);
  return fault;
}

TEST(TestDriver, FaultsOnWhatAGpuMightPunish) {
  const std::pair<const char *, const char *> rows[] = {
      {"ld.global.v4.b32 {%a,%b,%c,%d}, [%p+8];", "misaligned"},
      {"st.global.b8 [%p+256], %t;", "out of bounds"},
      {"ld.global.b8 %a, [%p+-1];", "out of bounds"},
      {"st.shared.b32 [%own+4], %t;", "outside shared memory"},
      {"ld.shared.b32 %a, [%own];", "never written"},
      {"st.shared.b32 [%s], %t;", "race"},
      {"st.shared.b32 [%own], %t; ld.shared.b32 %a, [%s];", "race"},
      {"st.shared.b32 [%own], %t; bar.sync 0; ld.shared.b32 %a, [%s]; st.shared.b32 [%own], %a;",
       "race"},
      {"setp.lt.u32 %q, %t, 40; @%q bra end; bar.sync 0; end:", "not every thread"},
      {"add.f32 %a, %t, %t;", "unknown instruction"},
      {"mul.rn.ftz.f32 %a, %t, %t;", "unknown instruction"},
      {"div.approx.f32 %a, %t, %t;", "unknown instruction"}};
  for (const auto &[body, words] : rows)
    EXPECT_THAT(fault_of(body), testing::HasSubstr(words)) << body;
  EXPECT_EQ(fault_of("st.shared.b32 [%own], %t; bar.sync 0; ld.shared.b32 %a, [%s];"), "");
}

TEST(TestDriver, CountsSectorsAndPasses) {
  TestDriverCounts counts;
  TEST_DRIVER(test_driver_counts)(&counts);
  TEST_DRIVER(test_driver_sample)(1);
  // Each warp reads 32 bytes of 4 sectors. Its lanes store to distinct words, and then two of them
  // load from one bank.
  EXPECT_EQ(fault_of("add.s64 %g, %p, %o; ld.global.b8 %a, [%g]; st.shared.b32 [%own], %t;"
                     "bar.sync 0; and.b32 %h, %t, 1; mul.wide.u32 %i, %h, 128; add.s64 %j, %s, %i;"
                     "ld.shared.b32 %a, [%j];"),
            "");
  TEST_DRIVER(test_driver_sample)(0);
  TEST_DRIVER(test_driver_counts)(&counts);
  EXPECT_EQ(counts.useful_bytes, 64U);
  EXPECT_EQ(counts.sector_bytes, 256U);
  EXPECT_EQ(counts.shared_accesses, 4U);
  EXPECT_EQ(counts.shared_passes, 6U);
}

} // namespace
} // namespace reaxis::test

#include "compiler/aot/entry_point.h"
#include "runtime/core/cpuid.h"
#include "runtime/core/error.h"

namespace reaxis::compiler {
namespace {

using core::Isa;

constexpr std::string_view x86_helpers = R"(
define internal {i32, i32, i32, i32} @cpuid(i32 %leaf) alwaysinline {
  %registers = call {i32, i32, i32, i32} asm sideeffect "cpuid",
      "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 %leaf, i32 0)
  ret {i32, i32, i32, i32} %registers
}
define internal i32 @xcr0() alwaysinline {
  %low = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  ret i32 %low
}
)";

/// Goes on only if `%<name>` has every bit of `mask`.
std::string require(std::string_view name, uint32_t mask) {
  return core::concat("%", name, ".set = and i32 %", name, ", ", int32_t(mask), "\n%", name,
                      ".ok = icmp eq i32 %", name, ".set, ", int32_t(mask), "\nbr i1 %", name,
                      ".ok, label %", name, ".next, label %no\n", name, ".next:\n");
}

/// Reads register `index` of EAX, EBX, ECX and EDX into `%<name>`.
std::string read_cpuid(std::string_view name, uint32_t leaf, int index) {
  return core::concat("%", name, ".all = call {i32, i32, i32, i32} @cpuid(i32 ", int32_t(leaf),
                      ")\n%", name, " = extractvalue {i32, i32, i32, i32} %", name, ".all, ", index,
                      "\n");
}

} // namespace

std::string write_cpu_check(Isa isa) {
  if (isa == Isa::x86_64 || isa == Isa::aarch64)
    return "define i32 @cpu_check() { ret i32 1 }";

  const core::CpuidBits features = core::required_cpuid_bits(isa);
  std::string checks = read_cpuid("basic", 1, 2) + require("basic", features.leaf_1_ecx) +
                       read_cpuid("extended", 0x8000'0001, 2) +
                       require("extended", features.extended_leaf_1_ecx);
  // OSXSAVE has been seen by now, so XGETBV is allowed and the leaves reach past 7.
  if (features.xcr0 != 0)
    checks += "%saved = call i32 @xcr0()\n" + require("saved", features.xcr0) +
              read_cpuid("structured", 7, 1) + require("structured", features.leaf_7_ebx);
  return core::concat(x86_helpers, "define i32 @cpu_check() {\n", checks,
                      "ret i32 1\nno:\nret i32 0\n}\n");
}

} // namespace reaxis::compiler

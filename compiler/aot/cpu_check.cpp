#include "compiler/aot/entry_point.h"
#include "runtime/core/support/error.h"

#include <map>

namespace reaxis::compiler {
namespace {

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

/// Goes on only if `word` has every bit of `mask`.
std::string require(core::CpuidWord word, uint32_t mask) {
  const std::string name = core::concat("word.", word.leaf, '.', word.index);
  const std::string read =
      word == core::xcr0
          ? core::concat("%", name, " = call i32 @xcr0()\n")
          : core::concat("%", name, ".all = call {i32, i32, i32, i32} @cpuid(i32 ",
                         int32_t(word.leaf), ")\n%", name, " = extractvalue {i32, i32, i32, i32} %",
                         name, ".all, ", word.index, "\n");
  return core::concat(read, "%", name, ".set = and i32 %", name, ", ", int32_t(mask), "\n%", name,
                      ".ok = icmp eq i32 %", name, ".set, ", int32_t(mask), "\nbr i1 %", name,
                      ".ok, label %", name, ".next, label %no\n", name, ".next:\n");
}

} // namespace

std::string write_cpu_check(const core::Target &target) {
  // In this order "xsave" is seen first, so XGETBV is allowed and the leaves reach past 7.
  std::map<core::CpuidWord, uint32_t> masks;
  for (const core::Feature &feature : target.feature_rows())
    masks[feature.word] |= feature.bits;
  std::string text = core::concat(masks.empty() ? "" : x86_helpers, "define i32 @cpu_check() {\n");
  for (const auto &[word, mask] : masks)
    text += require(word, mask);
  return text + "ret i32 1\nno:\nret i32 0\n}\n";
}

} // namespace reaxis::compiler

#include "runtime/core/target.h"

#include "runtime/core/error.h"
#include "runtime/core/scanner.h"

#include <algorithm>
#include <array>

namespace reaxis::core {
namespace {

/// In the order of Isa.
constexpr std::array<std::string_view, 5> isa_names = {"x86-64", "x86-64-v2", "x86-64-v3",
                                                       "x86-64-v4", "aarch64"};

Isa parse_isa(std::string name) {
  std::ranges::replace(name, '_', '-');
  const auto found = std::ranges::find(isa_names, name);
  if (found == isa_names.end())
    fail(Fault::input, "target: unknown architecture ", quote(name),
         " (valid: ", join(isa_names, ", ", std::identity()), ")");
  return static_cast<Isa>(found - isa_names.begin());
}

} // namespace

bool can_run(Isa host, Isa code) {
  return host == Isa::aarch64 || code == Isa::aarch64 ? host == code : host >= code;
}

Target parse_target(std::string_view text) {
  constexpr int64_t largest_cache_bytes = int64_t{1} << 40;
  Scanner scanner(text, "target");
  scanner.advise("write it as in x86-64-v3 l1=32K l2=1M l3=32M");
  Target target{parse_isa(scanner.word("an architecture", "-"))};
  while (scanner.accept_separator(), !scanner.at_end()) {
    int64_t *bytes = scanner.accept_word("l1")   ? &target.l1_bytes
                     : scanner.accept_word("l2") ? &target.l2_bytes
                     : scanner.accept_word("l3") ? &target.l3_bytes
                                                 : nullptr;
    if (!bytes)
      scanner.expected("l1, l2 or l3");
    scanner.expect('=');
    *bytes = scanner.bytes();
    if (*bytes <= 0 || *bytes > largest_cache_bytes)
      fail(Fault::input, "target: a cache size of ", *bytes, " bytes is out of range (valid: 1 to ",
           largest_cache_bytes, ")");
  }
  return target;
}

std::string to_string(const Target &target) {
  return concat(to_string(target.isa), " l1=", target.l1_bytes, " l2=", target.l2_bytes,
                " l3=", target.l3_bytes);
}

std::string to_string(Isa isa) { return std::string(isa_names.at(static_cast<size_t>(isa))); }

} // namespace reaxis::core

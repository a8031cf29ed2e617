// A Target is the machine that a kernel is planned and compiled for.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace reaxis::core {

inline constexpr int64_t cache_line_bytes = 64;
/// An L1 cache is indexed within the page, and has at least this many ways on the cores that
/// matter.
inline constexpr int64_t l1_way_bytes = 4096;
inline constexpr int64_t l1_ways = 8;

/// An architecture with the ISA features in use. The x86 levels are those of the psABI.
enum class Isa { x86_64, x86_64_v2, x86_64_v3, x86_64_v4, aarch64 };

/// Text: `x86-64-v3 l1=32768 l2=524288 l3=33554432`. A size that is left out takes its default.
struct Target {
  Isa isa = Isa::x86_64;
  int64_t l1_bytes = 32 << 10;
  int64_t l2_bytes = 1 << 20;
  int64_t l3_bytes = 32 << 20;

  int64_t vector_bytes() const {
    return isa == Isa::x86_64_v4 ? 64 : isa == Isa::x86_64_v3 ? 32 : 16;
  }
  int vector_registers() const { return isa == Isa::x86_64_v4 || isa == Isa::aarch64 ? 32 : 16; }
  bool converts_f16() const { return isa >= Isa::x86_64_v3; }
  bool operator==(const Target &) const = default;
};

/// Whether a machine with `host` runs code compiled for `code`.
bool can_run(Isa host, Isa code);

Target parse_target(std::string_view text);
std::string to_string(const Target &target);
std::string to_string(Isa isa);

} // namespace reaxis::core

// The instruction sets that Reaxis knows, and what each tool calls them.

#pragma once

#include <cstdint>
#include <string_view>

namespace reaxis::core {

enum class Architecture { x86_64, aarch64, nvptx };

/// A named set of features. Each has those of the levels before it of its architecture.
struct Level {
  std::string_view name;
  Architecture architecture;
  std::string_view llvm_cpu;
};

/// Those of x86-64 are the psABI's.
inline constexpr Level levels[] = {
    {"x86-64", Architecture::x86_64, "x86-64"},
    {"x86-64-v2", Architecture::x86_64, "x86-64-v2"},
    {"x86-64-v3", Architecture::x86_64, "x86-64-v3"},
    {"x86-64-v4", Architecture::x86_64, "x86-64-v4"},
    {"aarch64", Architecture::aarch64, "generic"},
};

/// NVIDIA's compute capabilities, times ten. A driver compiles the PTX of one for any later GPU.
inline constexpr int gpu_levels[] = {75, 80, 90};

/// A register, 0 to 3 for EAX to EDX, that CPUID fills for a leaf and subleaf 0.
struct CpuidWord {
  uint32_t leaf;
  int index;
  friend auto operator<=>(const CpuidWord &, const CpuidWord &) = default;
};

inline constexpr CpuidWord basic_ecx{1, 2}, structured_ebx{7, 1}, structured_ecx{7, 2},
    extended_ecx{0x8000'0001, 2};
/// Stands for XCR0, which has a bit for each kind of register that the system saves. XGETBV may
/// read it only on a CPU with "xsave", so it sorts last.
inline constexpr CpuidWord xcr0{UINT32_MAX, 0};

struct Feature {
  std::string_view level;
  std::string_view llvm_name; ///< Empty if it is not for the compiler.
  std::string_view halide_name;
  CpuidWord word;
  uint32_t bits;
  /// The level does not promise it, but a CPU of that level may have it as well.
  bool is_extra = false;
};

// clang-format off
inline constexpr Feature features[] = {
    {"x86-64-v2", "sse3",     "",               basic_ecx,      1U << 0},
    {"x86-64-v2", "ssse3",    "",               basic_ecx,      1U << 9},
    {"x86-64-v2", "cx16",     "",               basic_ecx,      1U << 13},
    {"x86-64-v2", "sse4.1",   "sse41",          basic_ecx,      1U << 19},
    {"x86-64-v2", "sse4.2",   "",               basic_ecx,      1U << 20},
    {"x86-64-v2", "popcnt",   "",               basic_ecx,      1U << 23},
    {"x86-64-v2", "sahf",     "",               extended_ecx,   1U << 0},
    {"x86-64-v3", "fma",      "",               basic_ecx,      1U << 12},
    {"x86-64-v3", "movbe",    "",               basic_ecx,      1U << 22},
    {"x86-64-v3", "xsave",    "",               basic_ecx,      1U << 27}, // Enabled by the system.
    {"x86-64-v3", "avx",      "avx",            basic_ecx,      1U << 28},
    {"x86-64-v3", "f16c",     "f16c",           basic_ecx,      1U << 29},
    {"x86-64-v3", "bmi",      "",               structured_ebx, 1U << 3},
    {"x86-64-v3", "avx2",     "avx2",           structured_ebx, 1U << 5},
    {"x86-64-v3", "bmi2",     "",               structured_ebx, 1U << 8},
    {"x86-64-v3", "lzcnt",    "",               extended_ecx,   1U << 5},
    {"x86-64-v3", "",         "",               xcr0,           0b0000'0110},
    {"x86-64-v4", "avx512f",  "avx512",         structured_ebx, 1U << 16},
    {"x86-64-v4", "avx512dq", "",               structured_ebx, 1U << 17},
    {"x86-64-v4", "avx512cd", "",               structured_ebx, 1U << 28},
    {"x86-64-v4", "avx512bw", "avx512_skylake", structured_ebx, 1U << 30},
    {"x86-64-v4", "avx512vl", "",               structured_ebx, 1U << 31},
    {"x86-64-v4", "",         "",               xcr0,           0b1110'0000},
    {"x86-64-v4", "avx512vbmi", "",             structured_ecx, 1U << 1, true},
};
// clang-format on

/// Bit `i` stands for `features[i]`.
using Features = uint64_t;
static_assert(std::size(features) <= 64);

/// A name that is not in the table does not compile.
consteval Features feature(std::string_view llvm_name) {
  size_t row = 0;
  while (features[row].llvm_name != llvm_name)
    ++row;
  return Features{1} << row;
}

} // namespace reaxis::core

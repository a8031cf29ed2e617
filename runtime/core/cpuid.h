// How an x86 CPU, of any maker, tells that it has a level of the psABI.

#pragma once

#include "runtime/core/target.h"

namespace reaxis::core {

/// Bits of the registers that CPUID and XGETBV fill.
struct CpuidBits {
  uint32_t leaf_1_ecx = 0;
  uint32_t leaf_7_ebx = 0;
  uint32_t extended_leaf_1_ecx = 0;
  uint32_t xcr0 = 0; ///< The registers that the system saves.
};

/// Those that must be set for `isa`, which is of x86-64.
constexpr CpuidBits required_cpuid_bits(Isa isa) {
  const auto bits = [](auto... positions) { return ((uint32_t{1} << positions) | ...); };
  CpuidBits required;
  if (isa >= Isa::x86_64_v2) {
    required.leaf_1_ecx |= bits(0, 9, 13, 19, 20, 23); // SSE3, SSSE3, CX16, SSE4.1, SSE4.2, POPCNT
    required.extended_leaf_1_ecx |= bits(0);           // LAHF
  }
  if (isa >= Isa::x86_64_v3) {
    required.leaf_1_ecx |= bits(12, 22, 27, 28, 29); // FMA, MOVBE, OSXSAVE, AVX, F16C
    required.leaf_7_ebx |= bits(3, 5, 8);            // BMI1, AVX2, BMI2
    required.extended_leaf_1_ecx |= bits(5);         // LZCNT
    required.xcr0 |= bits(1, 2);
  }
  if (isa >= Isa::x86_64_v4) {
    required.leaf_7_ebx |= bits(16, 17, 28, 30, 31); // AVX-512 F, DQ, CD, BW, VL
    required.xcr0 |= bits(5, 6, 7);
  }
  return required;
}

} // namespace reaxis::core

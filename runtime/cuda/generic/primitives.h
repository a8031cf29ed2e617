// Each core::Primitive on the bits of one real number, in a GPU's thread.

#pragma once

#include "runtime/cuda/generic/device.h"

#include "runtime/core/kernel/lower_epilogue.h"

#include <bit>
#include <cmath>
#include <limits>

#pragma clang force_cuda_host_device begin
#include "runtime/generic/convert.h"
#pragma clang force_cuda_host_device end

namespace reaxis::cuda::generic {

using Kind = core::Primitive::Kind;
using TypeKind = core::ElementType::Kind;
/// A number, in the low bytes. The others are 0.
using Bits = uint64_t;

template <typename Real>
REAXIS_INLINE Real real_of(Bits bits) {
  return std::bit_cast<Real>(std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>(bits));
}
REAXIS_INLINE Bits bits_of(float value) { return std::bit_cast<uint32_t>(value); }
REAXIS_INLINE Bits bits_of(double value) { return std::bit_cast<uint64_t>(value); }

REAXIS_INLINE Bits truncate(Bits bits, int bytes) { return bits & ~Bits{0} >> (64 - 8 * bytes); }

/// What `visit` returns for a zero of the type f32 or f64.
REAXIS_INLINE auto with_real(int bytes, const auto &visit) {
  return bytes == 4 ? visit(0.0F) : visit(0.0);
}

/// Packs or unpacks a float whose format is in the table's `row` or after it.
template <size_t row = 0>
REAXIS_INLINE Bits repack(Bits bits, core::ElementType packed, bool packs) {
  if constexpr (row < core::float_formats.size()) {
    constexpr core::FloatFormat format = core::float_formats[row];
    if constexpr (format.is_packed())
      if (packed == core::ElementType(format.type))
        return packs ? runtime::generic::pack<format>(real_of<float>(bits))
                     : bits_of(runtime::generic::unpack<format>(uint32_t(bits)));
    return repack<row + 1>(bits, packed, packs);
  }
  return bits;
}

REAXIS_INLINE Bits saturate(double value, core::ElementType to) {
  using runtime::generic::saturate;
  const int unused_bits = 64 - 8 * int(to.bytes);
  if (!to.is_signed())
    return std::min(saturate<uint64_t>(value), UINT64_MAX >> unused_bits);
  const int64_t most = INT64_MAX >> unused_bits;
  return truncate(std::clamp(saturate<int64_t>(value), -most - 1, most), int(to.bytes));
}

/// For a primitive that takes nothing but the number.
REAXIS_INLINE Bits convert(Instruction instruction, Bits bits) {
  const core::ElementType from{TypeKind(instruction.from_kind), instruction.from_bytes},
      to{TypeKind(instruction.to_kind), instruction.to_bytes};
  const bool is_real = from.kind == TypeKind::ieee_float;
  const int unused_bits = 64 - 8 * instruction.from_bytes;
  const int64_t whole = from.is_signed() ? int64_t(bits << unused_bits) >> unused_bits : bits;
  const double real = from.bytes == 4 ? real_of<float>(bits) : real_of<double>(bits);
  switch (Kind(instruction.kind)) {
  case Kind::unpack:
    return repack(bits, from, false);
  case Kind::pack:
    return repack(bits, to, true);
  case Kind::test:
    return is_real ? real != 0 : bits != 0;
  case Kind::wrap:
    return truncate(whole, instruction.to_bytes);
  case Kind::round:
    return with_real(instruction.to_bytes, [&]<typename Real>(Real) {
      return bits_of(is_real ? Real(real) : from.is_signed() ? Real(whole) : Real(bits));
    });
  case Kind::saturate:
    return saturate(real, to);
  case Kind::round_to_odd:
    return is_real            ? bits_of(runtime::generic::round_to_odd(real))
           : from.is_signed() ? bits_of(runtime::generic::round_to_odd(whole))
                              : bits_of(runtime::generic::round_to_odd(bits));
  case Kind::extend_half:
    return uint8_t((bits ^ 8) - 8);
  case Kind::wrap_half:
    return bits & 15;
  case Kind::clamp_half:
    return std::clamp<int64_t>(whole, to.is_signed() ? -8 : 0, to.is_signed() ? 7 : 15) & 15;
  case Kind::nearest:
    return from.bytes == 4 ? bits_of(__builtin_rintf(real_of<float>(bits)))
                           : bits_of(__builtin_rint(real));
  case Kind::tidy_nan:
    // Packing has done it for narrower floats.
    if (!is_real || from.bytes < 4 || !std::isnan(real))
      return bits;
    return from.bytes == 4 ? bits_of(std::numeric_limits<float>::quiet_NaN())
                           : bits_of(std::numeric_limits<double>::quiet_NaN());
  case Kind::multiply:
  case Kind::divide:
  case Kind::add:
  case Kind::subtract:
  case Kind::at_least:
  case Kind::at_most:
  case Kind::take_half:
  case Kind::conjugate:
  case Kind::add_old:
    break;
  }
  return bits;
}

/// For one that takes a second number. Any other than those named adds it.
template <typename Real>
REAXIS_INLINE Real combine(Kind kind, Real value, Real second) {
  return kind == Kind::multiply   ? value * second
         : kind == Kind::divide   ? value / second
         : kind == Kind::subtract ? value - second
         : kind == Kind::at_least ? (value < second ? second : value)
         : kind == Kind::at_most  ? (value > second ? second : value)
                                  : value + second;
}

} // namespace reaxis::cuda::generic

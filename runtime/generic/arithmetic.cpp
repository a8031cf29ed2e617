#include "runtime/generic/arithmetic.h"

#include "runtime/core/kernel/lower_epilogue.h"
#include "runtime/core/support/error.h"
#include "runtime/generic/convert.h"
#include "runtime/generic/simd.h"

namespace reaxis::runtime::generic {
namespace {

using core::ElementType;
using Kind = core::Primitive::Kind;
using Pass = Arithmetic::Pass;

/// `out[i] = map(in[i], i)`.
template <typename In, typename Map>
void transform(const std::byte *in, std::byte *out, int64_t count, Map map) {
  for (int64_t i = 0; i < count; ++i) {
    const auto value = map(load<In>(in + i * sizeof(In)), i);
    store(out + i * sizeof value, value);
  }
}

/// The pass that applies `Map`, a lambda with no captures, to each number.
template <typename In, typename Map>
Pass::Function pass_of(Map) {
  return [](const std::byte *in, std::byte *out, int64_t count, const std::byte *) {
    transform<In>(in, out, count, [](In value, int64_t) { return Map()(value); });
  };
}

template <typename T>
void scale_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *factor) {
  const auto real = static_cast<T>(load<double>(factor));
  transform<T>(in, out, count, [real](T value, int64_t) { return real * value; });
}

template <typename T>
void complex_scale_pass(const std::byte *in, std::byte *out, int64_t count,
                        const std::byte *factor) {
  struct Complex {
    T re, im;
  };
  const auto a = static_cast<T>(load<double>(factor));
  const auto b = static_cast<T>(load<double>(factor + sizeof(double)));
  if (b == 0)
    return scale_pass<T>(in, out, count, factor);
  transform<Complex>(in, out, count / 2, [a, b](Complex z, int64_t) {
    return Complex{a * z.re - b * z.im, a * z.im + b * z.re};
  });
}

template <typename Bits>
void conjugate_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *) {
  transform<Bits>(in, out, count, [](Bits bits, int64_t i) {
    return bits ^ static_cast<Bits>(i) << (8 * sizeof(Bits) - 1);
  });
}

template <typename T>
void add_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *term) {
  transform<T>(in, out, count,
               [term](T value, int64_t i) { return value + load<T>(term + i * sizeof(T)); });
}

// Each of these returns what `visit` does for a zero of the C++ type of `type`.

template <typename Visit>
Pass::Function with_float(ElementType type, Visit visit) {
  return type.bytes == sizeof(float) ? visit(float{}) : visit(double{});
}

template <typename Visit>
Pass::Function with_integer(ElementType type, Visit visit) {
  Pass::Function pass = nullptr;
  with_unsigned(type.bytes, [&]<typename T>(T) {
    pass = type.kind == ElementType::Kind::signed_int ? visit(std::make_signed_t<T>{}) : visit(T{});
  });
  return pass;
}

template <typename Visit>
Pass::Function with_number(ElementType type, Visit visit) {
  return type.is_float() ? with_float(type, visit) : with_integer(type, visit);
}

/// The pass to or from the packed float `type`, which is in the table's `row` or after it.
template <size_t row = 0>
Pass::Function packing_pass(Kind kind, ElementType type) {
  static constexpr core::FloatFormat format = core::float_formats[row];
  if constexpr (format.bits() == 16)
    if (type == format.type)
      return kind == Kind::pack
                 ? pass_of<float>([](float value) { return uint16_t(pack<format>(value)); })
                 : pass_of<uint16_t>([](uint16_t bits) { return unpack<format>(bits); });
  if constexpr (row + 1 < core::float_formats.size())
    return packing_pass<row + 1>(kind, type);
  core::fail(core::Fault::internal, "the generic kernel cannot convert ", to_string(type));
}

/// Null if there is nothing to do.
Pass::Function choose_pass(const core::Primitive &primitive, bool is_complex) {
  const ElementType from = primitive.from, to = primitive.to;
  const bool single = from == core::f32_format.type;
  switch (primitive.kind) {
  case Kind::unpack:
    return packing_pass(Kind::unpack, from);
  case Kind::pack:
    return packing_pass(Kind::pack, to);
  case Kind::test:
    return with_number(from, []<typename T>(T) {
      return pass_of<T>([](T value) { return uint8_t(value != 0); });
    });
  case Kind::wrap:
  case Kind::round:
    return with_number(from, [&]<typename From>(From) {
      const auto cast_to = []<typename To>(To) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): i8 is a number.
        return pass_of<From>([](From value) { return static_cast<To>(value); });
      };
      Pass::Function pass = with_float(to, cast_to);
      if constexpr (std::is_integral_v<From>)
        if (!to.is_float())
          with_unsigned(to.bytes, [&](auto zero) { pass = cast_to(zero); });
      return pass;
    });
  case Kind::saturate:
    return with_float(from, [&]<typename From>(From) {
      return with_integer(to, []<typename To>(To) {
        return pass_of<From>([](From value) { return saturate<To>(value); });
      });
    });
  case Kind::round_to_odd: {
    const auto round = [](auto value) { return round_to_odd(value); };
    return from.is_float()                              ? pass_of<double>(round)
           : from.kind == ElementType::Kind::signed_int ? pass_of<int64_t>(round)
                                                        : pass_of<uint64_t>(round);
  }
  case Kind::multiply:
    return with_float(
        from, [&]<typename T>(T) { return is_complex ? complex_scale_pass<T> : scale_pass<T>; });
  case Kind::conjugate:
    return single ? conjugate_pass<uint32_t> : conjugate_pass<uint64_t>;
  case Kind::add_old:
    return single ? add_pass<float> : add_pass<double>;
  case Kind::tidy_nan:
    if (core::format_of(from).is_packed())
      break; // Packing has done it.
    return with_float(from, []<typename T>(T) {
      return pass_of<T>(
          [](T value) { return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value; });
    });
  }
  return nullptr;
}

void copy_strided(const std::byte *from, int64_t from_stride_bytes, std::byte *to,
                  int64_t to_stride_bytes, int64_t element_bytes, int64_t count) {
  const auto copy_as = [=]<typename T>(T) {
    for (int64_t i = 0; i < count; ++i)
      store(to + i * to_stride_bytes, load<T>(from + i * from_stride_bytes));
  };
  if (element_bytes == lane_bytes)
    copy_as(Vector<uint64_t>{});
  else
    with_unsigned(element_bytes, copy_as);
}

/// Two buffers for a run, so that a pass can read one and write the other.
class Scratch {
public:
  std::byte *other_than(const std::byte *in_use) { return buffers_[in_use == buffers_[0] ? 1 : 0]; }

  /// The run at `from` with no gaps: itself, or a copy.
  const std::byte *gather(const std::byte *from, int64_t stride_bytes, int64_t element_bytes,
                          int64_t count) {
    if (stride_bytes == element_bytes)
      return from;
    copy_strided(from, stride_bytes, buffers_[0], element_bytes, element_bytes, count);
    return buffers_[0];
  }

private:
  alignas(64) std::byte buffers_[2][Arithmetic::longest_run({}) * sizeof(double)];
};

} // namespace

Arithmetic::Arithmetic(const core::Epilogue &epilogue)
    : source_(epilogue.source), result_(epilogue.result()) {
  for (const core::Primitive &primitive : core::lower_epilogue(epilogue))
    if (const Pass::Function run = choose_pass(primitive, source_.is_complex()))
      (primitive.on_old ? old_passes_ : passes_).push_back({run, primitive.factor});
}

void Arithmetic::move_run(const Block &block, const std::byte *src, std::byte *dst) const {
  const int64_t length = block.run_length;
  const int64_t count = result_.is_complex() ? 2 * length : length;
  const std::byte *old_term = nullptr;
  // The last pass writes to `last_out`, if that is given.
  const auto apply = [&](const std::vector<Pass> &passes, const std::byte *in, Scratch &scratch,
                         std::byte *last_out) {
    for (const Pass &pass : passes) {
      std::byte *out = last_out && &pass == &passes.back() ? last_out : scratch.other_than(in);
      pass.run(in, out, count,
               pass.factor < 0
                   ? old_term
                   : reinterpret_cast<const std::byte *>(block.factors + 2 * pass.factor));
      in = out;
    }
    return in;
  };

  Scratch old_scratch, scratch;
  if (!old_passes_.empty())
    old_term = apply(old_passes_,
                     old_scratch.gather(dst, block.run_dst_stride_bytes, result_.bytes, length),
                     old_scratch, nullptr);
  const std::byte *result =
      apply(passes_, scratch.gather(src, block.run_src_stride_bytes, source_.bytes, length),
            scratch, block.run_dst_stride_bytes == result_.bytes ? dst : nullptr);
  if (result != dst)
    copy_strided(result, result_.bytes, dst, block.run_dst_stride_bytes, result_.bytes, length);
}

void Arithmetic::move(const Block &block) {
  for_each_cell(block, [&](const std::byte *src, std::byte *dst) {
    block.arithmetic->move_run(block, src, dst);
  });
}

} // namespace reaxis::runtime::generic

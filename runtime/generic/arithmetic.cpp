#include "runtime/generic/arithmetic.h"

#include "runtime/generic/convert.h"
#include "runtime/generic/simd.h"

#include <algorithm>

namespace reaxis::runtime::generic {
namespace {

using core::ElementOp;
using core::ElementType;
using Kind = ElementType::Kind;
using Pass = Arithmetic::Pass;

/// `out[i] = map(in[i], i)`.
template <typename In, typename Map>
void transform(const std::byte *in, std::byte *out, int64_t count, Map map) {
  for (int64_t i = 0; i < count; ++i) {
    const auto value = map(load<In>(in + i * sizeof(In)), i);
    store(out + i * sizeof value, value);
  }
}

template <typename To, typename From>
void cast_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *) {
  transform<From>(in, out, count, [](From value, int64_t) { return convert<To>(value); });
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

/// A cast to a 16-bit float does this by itself.
template <typename T>
void canonical_nan_pass(const std::byte *in, std::byte *out, int64_t count, const std::byte *) {
  transform<T>(in, out, count, [](T value, int64_t) {
    return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
  });
}

/// Calls `visit` with a zero of the C++ type of `type`, or of one part of it.
template <typename Visit>
void with_scalar(ElementType type, Visit visit) {
  switch (type.kind) {
  case Kind::signed_int:
    return with_unsigned(type.bytes, [&]<typename T>(T) { visit(std::make_signed_t<T>{}); });
  case Kind::unsigned_int:
    return with_unsigned(type.bytes, visit);
  case Kind::ieee_float:
    return type.bytes == 2 ? visit(Half{}) : type.bytes == 4 ? visit(float{}) : visit(double{});
  case Kind::complex:
    return type.bytes == 8 ? visit(float{}) : visit(double{});
  case Kind::brain_float:
    return visit(Brain{});
  default:
    return visit(Bool{});
  }
}

/// A cast first widens, exactly, to one of five types, which spares code for most pairs.
template <typename T>
using Widened =
    std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, Brain>, float,
                       std::conditional_t<std::is_same_v<T, uint32_t>, int64_t,
                                          std::conditional_t<sizeof(T) < 4, int32_t, T>>>;

/// Appends passes, and knows the type that the last one leaves.
struct PassBuilder {
  std::vector<Pass> &passes;
  ElementType type;

  bool single() const { return core::compute_type(type).bytes == sizeof(float); }

  void cast(ElementType to) {
    if (to == type)
      return;
    with_scalar(type, [&]<typename From>(From) {
      using Wide = Widened<From>;
      if constexpr (!std::is_same_v<From, Wide>)
        passes.push_back({cast_pass<Wide, From>});
      cast_from<Wide>(to);
    });
    type = to;
  }
  template <typename From>
  void cast_from(ElementType to) {
    with_scalar(to, [&]<typename To>(To) {
      if constexpr (!std::is_same_v<To, From>)
        passes.push_back({cast_pass<To, From>});
    });
  }
  void cast_to_compute_type() {
    if (!type.is_complex())
      cast(core::compute_type(type));
  }
  /// Leaves the product in the compute type.
  void scale(int factor) {
    cast_to_compute_type();
    if (type.is_complex())
      passes.push_back({single() ? complex_scale_pass<float> : complex_scale_pass<double>, factor});
    else
      passes.push_back({single() ? scale_pass<float> : scale_pass<double>, factor});
  }
  void conjugate() {
    if (type.is_complex())
      passes.push_back({single() ? conjugate_pass<uint32_t> : conjugate_pass<uint64_t>});
  }
  void add() {
    cast_to_compute_type();
    passes.push_back({single() ? add_pass<float> : add_pass<double>});
  }
  void canonicalise_nans() {
    if (type.is_complex() || type == core::compute_type(type))
      passes.push_back({single() ? canonical_nan_pass<float> : canonical_nan_pass<double>});
  }
};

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
  PassBuilder builder{passes_, source_};
  ElementType operand = source_;
  int factor = 0;
  for (const ElementOp &op : epilogue.ops) {
    builder.cast(operand);
    if (op.kind == ElementOp::Kind::cast)
      builder.cast(op.result);
    else if (op.kind == ElementOp::Kind::scale)
      builder.scale(factor++);
    else
      builder.conjugate();
    operand = op.result;
  }
  if (epilogue.accumulate) {
    PassBuilder{old_passes_, result_}.scale(factor);
    builder.add();
  }
  builder.cast(result_);
  if (epilogue.accumulate || std::ranges::any_of(epilogue.ops, [](const ElementOp &op) {
        return op.kind != ElementOp::Kind::conjugate;
      }))
    builder.canonicalise_nans();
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

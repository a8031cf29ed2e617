#include "runtime/generic/arithmetic.h"

#include "runtime/generic/simd.h"
#include "runtime/generic/sizes.h"

#include <utility>

namespace reaxis::runtime::generic {
namespace {

using Kind = core::Primitive::Kind;

constexpr int64_t buffer_bytes = 1024;

struct alignas(64) Buffer {
  std::byte bytes[buffer_bytes];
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

/// The second value of `primitive` for each part of `length` elements, which may need `buffer`.
const std::byte *spread(Run::Stream<const std::byte> values, const core::Primitive &primitive,
                        int64_t length, int64_t parts, std::byte *buffer) {
  const int64_t bytes = primitive.from.bytes;
  if (parts == 1 && values.stride_bytes == bytes)
    return values.first;
  const bool shifts = primitive.kind == Kind::add || primitive.kind == Kind::subtract;
  if (parts == 2 && shifts)
    std::memset(buffer, 0, 2 * length * bytes);
  for (int64_t part = 0; part < (shifts ? 1 : parts); ++part)
    copy_strided(values.first, values.stride_bytes, buffer + part * bytes, parts * bytes, bytes,
                 length);
  return buffer;
}

} // namespace

/// Two buffers for a run, so that a pass can read one and write the other.
class Arithmetic::Scratch {
public:
  std::byte *other_than(const std::byte *in_use) {
    return buffers_[in_use == buffers_[0].bytes ? 1 : 0].bytes;
  }

  /// The run at `from` with no gaps: itself, or a copy.
  const std::byte *gather(const std::byte *from, int64_t stride_bytes, int64_t element_bytes,
                          int64_t count) {
    if (stride_bytes == element_bytes)
      return from;
    copy_strided(from, stride_bytes, buffers_[0].bytes, element_bytes, element_bytes, count);
    return buffers_[0].bytes;
  }

  Buffer spare; ///< For the total of a sum, and then for the second values of a pass.

private:
  Buffer buffers_[2];
};

Arithmetic::Arithmetic(const core::Problem &problem)
    : problem_(problem), parts_(problem.epilogue->source.is_complex() ? 2 : 1),
      operand_count_(problem.operand_count()) {
  const core::ElementType part = core::part_type(problem.epilogue->source);
  for (const Pass &pass : choose_passes(core::lower_epilogue(*problem.epilogue), parts_ == 2))
    (pass.primitive.on_old ? old_passes_ : passes_).push_back(pass);
  int64_t widest = part.bytes;
  if (!problem.summed.empty()) {
    term_passes_ = choose_passes(core::lower_cast(part, compute_type(part)), false);
    total_passes_ = choose_passes(core::lower_cast(compute_type(part), part), false);
    widest = compute_type(part).bytes;
  }
  for (const Pass &pass : passes_)
    widest = std::max(widest, pass.primitive.to.bytes);
  longest_run_ = buffer_bytes / widest / parts_;
}

/// The last pass writes to `last_out`, if that is given.
const std::byte *Arithmetic::apply(const std::vector<Pass> &passes, const std::byte *in,
                                   const Run &run, const double *factors, const std::byte *old,
                                   Scratch &scratch, std::byte *last_out) const {
  for (const Pass &pass : passes) {
    const core::Primitive &primitive = pass.primitive;
    const bool is_single = primitive.from == core::f32_format.type;
    std::array<double, 2> factor{};
    float single = 0;
    Run::Stream<const std::byte> values{};
    if (primitive.operand >= 0) {
      values = run.operands[primitive.operand];
      if (pass.with_factor)
        factor[0] = is_single ? load<float>(values.first) : load<double>(values.first);
    } else if (primitive.factor >= 0) {
      std::copy_n(factors + ptrdiff_t{2} * primitive.factor, 2, factor.begin());
      single = static_cast<float>(factor[0]);
      values.first = is_single ? reinterpret_cast<std::byte *>(&single)
                               : reinterpret_cast<std::byte *>(factor.data());
    }
    std::byte *out = last_out && &pass == &passes.back() ? last_out : scratch.other_than(in);
    const int64_t count = run.length * parts_;
    if (primitive.kind == Kind::add_old)
      pass.with_each(in, out, count, old);
    else if (pass.with_factor && values.stride_bytes == 0)
      pass.with_factor(in, out, count, reinterpret_cast<std::byte *>(factor.data()));
    else
      pass.with_each(in, out, count,
                     spread(values, primitive, run.length, parts_, scratch.spare.bytes));
    in = out;
  }
  return in;
}

void Arithmetic::add_terms(Run::Stream<const std::byte> src, int64_t length, size_t depth,
                           const int64_t *extents, Scratch &scratch, std::byte *total,
                           bool &is_first) const {
  if (depth < problem_.summed.size()) {
    const core::Loop &loop = problem_.summed[depth];
    const int64_t stride_bytes = value_of(loop.src_stride_bytes, extents);
    for (int64_t index = 0, count = value_of(loop.extent, extents); index < count; ++index)
      add_terms({src.first + index * stride_bytes, src.stride_bytes}, length, depth + 1, extents,
                scratch, total, is_first);
    return;
  }
  const core::ElementType type = compute_type(problem_.epilogue->source);
  const std::byte *term =
      scratch.gather(src.first, src.stride_bytes, problem_.src_element_bytes, length);
  term = apply(term_passes_, term, {length}, nullptr, nullptr, scratch);
  if (std::exchange(is_first, false))
    std::memcpy(total, term, length * parts_ * type.bytes);
  else
    sum_pass(type)(total, total, length * parts_, term);
}

const std::byte *Arithmetic::read(const Run &run, const core::KernelParams &params,
                                  Scratch &scratch) const {
  if (problem_.summed.empty())
    return scratch.gather(run.src.first, run.src.stride_bytes, problem_.src_element_bytes,
                          run.length);
  bool is_first = true;
  add_terms(run.src, run.length, 0, params.extents, scratch, scratch.spare.bytes, is_first);
  if (!total_passes_.empty())
    return apply(total_passes_, scratch.spare.bytes, run, nullptr, nullptr, scratch);
  return static_cast<std::byte *>(std::memcpy(scratch.other_than(nullptr), scratch.spare.bytes,
                                              run.length * problem_.src_element_bytes));
}

void Arithmetic::move(Run run, const core::KernelParams &params) const {
  const int64_t bytes = problem_.dst_element_bytes();
  const auto [dst, dst_stride_bytes] = run.dst;
  Scratch scratch, other_scratch;
  const std::byte *old = nullptr;
  if (!old_passes_.empty())
    old = apply(old_passes_, other_scratch.gather(dst, dst_stride_bytes, bytes, run.length), run,
                params.factors, nullptr, other_scratch);
  const bool is_direct = dst_stride_bytes == bytes;
  const std::byte *result = apply(passes_, read(run, params, scratch), run, params.factors, old,
                                  scratch, is_direct && !problem_.halves ? dst : nullptr);
  if (const std::optional<core::Loop> &halves = problem_.halves) {
    run.src.first += value_of(halves->src_stride_bytes, params.extents);
    for (size_t index = 0; index < halves->operand_strides_bytes.size(); ++index)
      run.operands[index].first += value_of(halves->operand_strides_bytes[index], params.extents);
    const std::byte *high = apply(passes_, read(run, params, other_scratch), run, params.factors,
                                  nullptr, other_scratch);
    std::byte *both = is_direct ? dst : scratch.spare.bytes;
    for (int64_t index = 0; index < run.length; ++index)
      both[index] = result[index] | high[index] << 4;
    result = both;
  }
  if (result != dst)
    copy_strided(result, bytes, dst, dst_stride_bytes, bytes, run.length);
}

} // namespace reaxis::runtime::generic

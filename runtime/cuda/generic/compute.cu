// The precompiled kernel for a Problem with arithmetic. Each thread interprets it for one element.
// REAXIS_WORDS says how long its parameters are.

#include "runtime/cuda/generic/primitives.h"

namespace reaxis::cuda::generic {
namespace {

using Job = ComputationWith<REAXIS_WORDS>;

/// The imaginary part of a real number is never read.
struct Number {
  Bits real = 0, imaginary = 0;
};

REAXIS_INLINE Bits load_part(uint64_t address, int bytes) {
  if (address % 4 == 0 && bytes >= 4)
    return at<uint32_t>(address) | (bytes == 8 ? Bits{at<uint32_t>(address + 4)} << 32 : 0);
  Bits bits = 0;
#pragma nounroll
  for (int byte = 0; byte < bytes; ++byte)
    bits |= Bits{at<uint8_t>(address + byte)} << 8 * byte;
  return bits;
}

REAXIS_INLINE void store_part(uint64_t address, int bytes, Bits bits) {
  const int step = address % 4 == 0 && bytes >= 4 ? 4 : 1;
#pragma nounroll
  for (int byte = 0; byte < bytes; byte += step) {
    if (step == 4)
      at<uint32_t>(address + byte) = uint32_t(bits >> 8 * byte);
    else
      at<uint8_t>(address + byte) = uint8_t(bits >> 8 * byte);
  }
}

class Point {
public:
  REAXIS_INLINE Point(const Job &job, uint64_t number) : job_(job), number_(number) {}

  REAXIS_INLINE void run() const {
    const uint64_t dst = locate(1, 0);
    Number result;
#pragma nounroll
    for (int half = 0; half < job_.half_count; ++half) {
      const Number old = job_.accumulates ? load(dst, job_.dst_part_bytes) : Number();
      const Number made = compute(read(locate(0, half)), old, half);
      result = {result.real | made.real << 4 * half, made.imaginary};
    }
    store_part(dst, job_.dst_part_bytes, result.real);
    if (job_.part_count == 2)
      store_part(dst + job_.dst_part_bytes, job_.dst_part_bytes, result.imaginary);
  }

private:
  REAXIS_INLINE int64_t word(List list, int index) const { return job_.words[list.start + index]; }
  REAXIS_INLINE Instruction instruction(List list, int index) const {
    return std::bit_cast<Instruction>(word(list, index));
  }

  /// The distance to point `number` of `axes`, each of which has `width` words.
  REAXIS_INLINE uint64_t walk(List axes, int width, int tensor, uint64_t number) const {
    uint64_t distance = 0;
#pragma nounroll
    for (int first = 0; first < axes.count; first += width)
      distance += take_digit(number, word(axes, first)) * word(axes, first + 1 + tensor);
    return distance;
  }

  REAXIS_INLINE uint64_t locate(int tensor, int half) const {
    return word(job_.origins, tensor) + walk(job_.axes, 1 + job_.tensor_count, tensor, number_) +
           (half == 0 ? 0 : word(job_.halves, tensor));
  }

  REAXIS_INLINE Number load(uint64_t address, int part_bytes) const {
    return {load_part(address, part_bytes),
            job_.part_count == 2 ? load_part(address + part_bytes, part_bytes) : 0};
  }

  /// The terms of a complex sum need no conversion.
  REAXIS_INLINE Bits convert_all(List instructions, Bits bits) const {
#pragma nounroll
    for (int index = 0; index < instructions.count; ++index)
      bits = convert(instruction(instructions, index), bits);
    return bits;
  }

  REAXIS_INLINE Number read(uint64_t src) const {
    Number total;
#pragma nounroll
    for (uint64_t index = 0; index < job_.term_count; ++index) {
      Number term = load(src + walk(job_.summed, 2, 0, index), job_.src_part_bytes);
      term.real = convert_all(job_.term_instructions, term.real);
      total = index == 0 ? term : combine_parts(Kind::add, job_.sums_singles ? 4 : 8, total, term);
    }
    return {convert_all(job_.total_instructions, total.real), total.imaginary};
  }

  static REAXIS_INLINE Number combine_parts(Kind kind, int bytes, Number left, Number right) {
    return with_real(bytes, [&]<typename Real>(Real) {
      const auto part = [&](Bits value, Bits second) {
        return bits_of(combine(kind, real_of<Real>(value), real_of<Real>(second)));
      };
      return Number{part(left.real, right.real), part(left.imaginary, right.imaginary)};
    });
  }

  /// The factor or the element of the operand that `step` takes.
  REAXIS_INLINE Number second_of(Instruction step, int half) const {
    if (step.flags & Instruction::has_operand)
      return {load_part(locate(2 + step.value, half), step.from_bytes)};
    return with_real(step.from_bytes, [&]<typename Real>(Real) {
      const auto part = [&](int index) {
        return bits_of(Real(real_of<double>(word(job_.factors, 2 * step.value + index))));
      };
      return Number{part(0), part(1)};
    });
  }

  static REAXIS_INLINE Number multiply_complex(int bytes, Number value, Number factor) {
    return with_real(bytes, [&]<typename Real>(Real) {
      const Real a = real_of<Real>(factor.real), b = real_of<Real>(factor.imaginary);
      const Real re = real_of<Real>(value.real), im = real_of<Real>(value.imaginary);
      return b == 0 ? Number{bits_of(a * re), bits_of(a * im)}
                    : Number{bits_of(a * re - b * im), bits_of(a * im + b * re)};
    });
  }

  REAXIS_INLINE Number apply(Instruction step, Number value, Number old, int half) const {
    const auto kind = Kind(step.kind);
    if (kind == Kind::conjugate)
      return {value.real, value.imaginary ^ Bits{1} << (8 * step.from_bytes - 1)};
    if (step.flags & (Instruction::has_factor | Instruction::has_operand) ||
        kind == Kind::add_old) {
      Number second = kind == Kind::add_old ? old : second_of(step, half);
      if (kind == Kind::take_half)
        return {second.real != 0 ? value.real >> 4 : value.real & 15};
      if (kind == Kind::multiply && job_.part_count == 2)
        return multiply_complex(step.from_bytes, value, second);
      if (kind != Kind::add_old)
        second.imaginary = kind == Kind::add || kind == Kind::subtract ? 0 : second.real;
      return combine_parts(kind, step.from_bytes, value, second);
    }
    // Turning the parts round keeps one copy of the conversions.
#pragma nounroll
    for (int part = 0; part < job_.part_count; ++part)
      value = {value.imaginary, convert(step, value.real)};
    return job_.part_count == 2 ? value : Number{value.imaginary};
  }

  REAXIS_INLINE Number compute(Number value, Number old, int half) const {
#pragma nounroll
    for (int index = 0; index < job_.instructions.count; ++index) {
      const Instruction step = instruction(job_.instructions, index);
      const bool on_old = step.flags & Instruction::on_old;
      const Number result = apply(step, on_old ? Number(old) : Number(value), old, half);
      old = on_old ? Number(result) : Number(old);
      value = on_old ? Number(value) : Number(result);
    }
    return value;
  }

  const Job &job_;
  uint64_t number_;
};

} // namespace

REAXIS_KERNEL compute(const Job job) {
  const uint64_t number = block_index(job.first_block) * block_threads + thread_index();
  if (number < job.element_count)
    Point(job, number).run();
}

} // namespace reaxis::cuda::generic

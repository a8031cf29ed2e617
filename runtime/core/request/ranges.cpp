#include "runtime/core/request/ranges.h"

#include "runtime/core/kernel/float_format.h"

#include <cmath>

namespace reaxis::core {
namespace {

/// Numbers that are zero, or whose magnitude is from 2^least to 2^most.
struct Range {
  int least, most;

  bool is_within(int limit) const { return least >= -limit && most <= limit; }
};
using KnownRange = std::optional<Range>;

KnownRange range_of(ElementType type) {
  return type.value_bits() > 0 ? KnownRange({0, type.value_bits()}) : std::nullopt;
}

KnownRange range_of(std::span<const double> values) {
  Range range{0, 0};
  for (const double value : values) {
    if (!std::isfinite(value))
      return std::nullopt;
    if (value != 0)
      range = {std::min(range.least, std::ilogb(value)),
               std::max(range.most, std::ilogb(value) + 1)};
  }
  return range.is_within(in_range_divisor_exponent) ? KnownRange(range) : std::nullopt;
}

template <typename Real>
std::vector<double> decode(const std::vector<std::byte> &bytes) {
  std::vector<Real> values(bytes.size() / sizeof(Real));
  std::ranges::copy(bytes, reinterpret_cast<std::byte *>(values.data()));
  return {values.begin(), values.end()};
}

/// Of the results of `op`, in f32 or f64.
KnownRange combine(const ElementOp &op, Range first, Range second) {
  const Range either{std::min(first.least, second.least), std::max(first.most, second.most)};
  using enum ElementOp::Kind;
  switch (op.kind) {
  case scale:
    return Range{first.least + second.least, first.most + second.most};
  case divide_in_range:
    return Range{first.least - second.most, first.most - second.least};
  case add:
  case subtract: // What does not cancel is a multiple of the lower of the two last places.
    return Range{either.least - format_of(op.result).fraction_bits, either.most + 1};
  case cast:
  case conjugate:
  case round:
  case at_least:
  case at_most:
    return either;
  case divide:
  case bitcast:
  case take_half:
    break;
  }
  return std::nullopt;
}

void mark_divisions(Stage &stage, const std::vector<Buffer> &buffers) {
  size_t factor = 0, operand = 0;
  // What the call gives counts as not a number.
  const auto take_values = [&](const ElementOp &op) -> std::vector<double> {
    if (!op.is_binary())
      return {};
    if (!op.has_operand) {
      const bool takes_alpha = factor == stage.factors.alpha_index;
      const double value = stage.factors.values[factor++].real();
      return {takes_alpha ? NAN : value};
    }
    const Buffer &buffer = buffers[stage.operands[operand++].buffer];
    if (buffer.role != Buffer::Role::constant || op.result != compute_type(op.result))
      return {NAN};
    return op.result.bytes == 4 ? decode<float>(buffer.contents) : decode<double>(buffer.contents);
  };

  KnownRange range = range_of(stage.problem.epilogue->source);
  for (ElementOp &op : stage.problem.epilogue->ops) {
    const std::vector<double> values = take_values(op);
    if (!op.result.is_float() || format_of(op.result).is_packed()) {
      range = range_of(op.result);
      continue;
    }
    const KnownRange second = range_of(values);
    if (op.kind == ElementOp::Kind::divide && range && second && !values.empty() &&
        std::ranges::min(values) > 0)
      op.kind = ElementOp::Kind::divide_in_range;
    range = range && second ? combine(op, *range, *second) : std::nullopt;
    if (range && !range->is_within(in_range_dividend_exponent))
      range.reset();
  }
}

} // namespace

void mark_divisions_in_range(Program &program) {
  for (Stage &stage : program.stages)
    if (stage.problem.epilogue)
      mark_divisions(stage, program.buffers);
}

} // namespace reaxis::core

#include "runtime/core/request/call_values.h"

#include "runtime/core/kernel/target.h"

namespace reaxis::core {
namespace {

/// A full complex product would turn an infinite part into NaN, and lose the sign of a zero.
std::complex<double> product(std::complex<double> factor, std::complex<double> alpha) {
  if (factor.imag() != 0)
    return alpha.imag() == 0 ? factor * alpha.real() : factor * alpha;
  return alpha.imag() == 0 ? factor.real() * alpha.real() : factor.real() * alpha;
}

} // namespace

int64_t workspace_bytes(const Program &program, std::span<const int64_t> extents, BufferId end) {
  int64_t total = 0;
  for (const Buffer &buffer :
       std::span(program.buffers).first(std::min(end, program.buffers.size())))
    if (buffer.role == Buffer::Role::workspace &&
        (__builtin_add_overflow(total, evaluate(buffer.bytes, extents), &total) ||
         __builtin_add_overflow(total, cache_line_bytes, &total)))
      throw std::bad_alloc();
  return total;
}

bool CallValues::are_positive(uint64_t symbols) const {
  for (; symbols != 0; symbols &= symbols - 1)
    if (extents[std::countr_zero(symbols)] <= 0)
      return false;
  return true;
}

std::byte *CallValues::workspace(BufferId id) const {
  std::byte *start = static_cast<std::byte *>(workspaces) + workspace_bytes(program, extents, id);
  return start + -uintptr_t(start) % cache_line_bytes;
}

const double *CallValues::factors(const Stage &stage) {
  const double *first = factors_.data() + factors_used_;
  const auto put = [&](std::complex<double> factor) {
    factors_[factors_used_++] = factor.real();
    factors_[factors_used_++] = factor.imag();
  };
  const auto &[values, alpha_index] = stage.factors;
  for (size_t index = 0; index < values.size(); ++index)
    put(index == alpha_index && alpha != 1.0 ? product(values[index], alpha) : values[index]);
  if (stage.problem.accumulates())
    put(beta);
  return first;
}

} // namespace reaxis::core

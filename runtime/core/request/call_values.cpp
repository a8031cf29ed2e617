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

int64_t workspace_bytes(const Program &program, std::span<const int64_t> symbols, BufferId end) {
  int64_t total = 0;
  for (const Buffer &buffer :
       std::span(program.buffers).first(std::min(end, program.buffers.size())))
    if (buffer.role == Buffer::Role::workspace &&
        (__builtin_add_overflow(total, evaluate(buffer.bytes, symbols), &total) ||
         __builtin_add_overflow(total, cache_line_bytes, &total)))
      throw std::bad_alloc();
  return total;
}

bool CallValues::are_positive(std::span<const Formula> formulas) const {
  return std::ranges::all_of(
      formulas, [&](const Formula &formula) { return evaluate_unchecked(formula, symbols) > 0; });
}

std::byte *CallValues::advance(Address address, const Formula &bytes) const {
  return reinterpret_cast<Address>(uintptr_t(address) + evaluate_unchecked(bytes, symbols));
}

const int64_t *CallValues::extents(const Stage &stage) const {
  for (size_t index = 0; index < stage.extents.size(); ++index)
    storage->extents[index] = evaluate_unchecked(stage.extents[index], symbols);
  return stage.extents.empty() ? symbols.data() : storage->extents.data();
}

std::byte *CallValues::workspace(BufferId id) const {
  std::byte *start = static_cast<std::byte *>(workspaces) + workspace_bytes(program, symbols, id);
  return start + -uintptr_t(start) % cache_line_bytes;
}

const double *CallValues::factors(const Stage &stage) const {
  double *next = storage->factors.data();
  const auto put = [&](std::complex<double> factor) {
    *next++ = factor.real();
    *next++ = factor.imag();
  };
  const auto &[values, alpha_index, takes_beta] = stage.factors;
  for (size_t index = 0; index < values.size(); ++index)
    put(index == alpha_index && alpha != 1.0 ? product(values[index], alpha) : values[index]);
  if (stage.problem.accumulates())
    put(takes_beta ? beta : 1);
  return storage->factors.data();
}

} // namespace reaxis::core

// The values of `bind` for a call in this process. Nothing here allocates.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/program.h"
#include "runtime/core/request/request.h"

namespace reaxis::core {

/// For the workspaces before the buffer `end`, with room to start each on a cache line.
int64_t workspace_bytes(const Program &program, std::span<const int64_t> symbols,
                        BufferId end = SIZE_MAX);

/// What the Arguments of one stage point to.
struct StageStorage {
  SymbolValues extents;
  std::array<double, 2 * (max_steps + 2)> factors;
  std::array<const void *, max_operands> operands;
};

struct CallValues {
  using Condition = bool;
  using Address = std::byte *;
  using ExtentList = const int64_t *;
  using FactorList = const double *;
  using AddressList = const void *const *;

  CallValues(const Program &program, std::span<const int64_t> symbols)
      : program(program), symbols(symbols) {}

  bool are_positive(std::span<const Formula> formulas) const;
  Address source() const { return static_cast<Address>(const_cast<void *>(src)); }
  Address destination() const { return static_cast<Address>(dst); }
  Address workspace(BufferId id) const;
  Address constant(BufferId id) const {
    return const_cast<Address>(program.buffers[id].contents.data());
  }
  Address operand(size_t index) const {
    return static_cast<Address>(const_cast<void *>(operands[index]));
  }
  /// In a stage that has no elements, it may point anywhere.
  Address advance(Address address, const Formula &bytes) const;
  ExtentList extents(const Stage &stage) const;
  FactorList factors(const Stage &stage) const;
  AddressList addresses(std::span<const Place> places, const auto &address_of) const {
    std::ranges::transform(places, storage->operands.begin(), address_of);
    return storage->operands.data();
  }

  const Program &program;
  std::span<const int64_t> symbols; ///< Those of the Request, and then the strides of the call.
  const void *src = nullptr;        ///< The element whose indices are all 0, as for `dst`.
  void *dst = nullptr;
  void *workspaces = nullptr; ///< Of `workspace_bytes`.
  std::span<const void *const> operands;
  std::complex<double> alpha = 1, beta = 0;
  StageStorage *storage = nullptr; ///< For the next stage that is bound.
};

inline KernelParams params_of(const auto &arguments, int64_t choice = 0) {
  return {arguments.extents, arguments.factors, choice, arguments.operands};
}

/// Runs every stage on this thread. `kernel_of(stage)` is called like a KernelFunction.
void run_program(CallValues values, const auto &kernel_of) {
  StageStorage storage;
  values.storage = &storage;
  for (size_t stage = 0; stage < values.program.stages.size(); ++stage) {
    const auto arguments = core::bind(values.program, stage, values);
    const KernelParams params = params_of(arguments);
    if (arguments.has_elements)
      kernel_of(stage)(arguments.src, arguments.dst, &params, 0, all_tasks);
  }
}

} // namespace reaxis::core

// The values of `bind` for a call in this process. Nothing here allocates.

#pragma once

#include "runtime/core/request/program.h"
#include "runtime/core/request/request.h"

namespace reaxis::core {

/// For the workspaces before the buffer `end`, with room to start each on a cache line.
int64_t workspace_bytes(const Program &program, std::span<const int64_t> extents,
                        BufferId end = SIZE_MAX);

/// It binds each stage once, and must outlast what it binds.
struct CallValues {
  using Condition = bool;
  using Address = std::byte *;
  using FactorList = const double *;

  CallValues(const Program &program, std::span<const int64_t> extents)
      : program(program), extents(extents) {}

  bool are_positive(uint64_t symbols) const;
  Address source() const { return static_cast<Address>(const_cast<void *>(src)); }
  Address destination() const { return static_cast<Address>(dst); }
  Address workspace(BufferId id) const;
  FactorList factors(const Stage &stage);

  const Program &program;
  std::span<const int64_t> extents;
  const void *src = nullptr; ///< The lowest address, as for `dst`.
  void *dst = nullptr;
  void *workspaces = nullptr; ///< Of `workspace_bytes`.
  std::complex<double> alpha = 1, beta = 0;

private:
  std::array<double, 2 * (max_steps + 2)> factors_;
  size_t factors_used_ = 0;
};

} // namespace reaxis::core

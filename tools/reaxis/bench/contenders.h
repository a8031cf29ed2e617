// The calls that a measurement times, and the check of what they write.

#pragma once

#include "runtime/core/request/operands.h"
#include "runtime/cuda/driver/memory.h"
#include "tools/measure/buffers.h"
#include "tools/measure/timing.h"

#include <reaxis/reaxis.hpp>

#include <list>

namespace reaxis::cli {

/// Ordinary numbers for each operand of a request.
struct OperandValues {
  OperandValues(const core::Request &request, std::span<const int64_t> extents);

  std::vector<core::Operand> declared;
  std::vector<core::Layout> layouts;
  std::vector<std::vector<std::byte>> bytes;
  std::vector<Operand> operands;
};

/// Copies of dense operands in a GPU's memory.
struct DeviceOperands {
  DeviceOperands(const cuda::Device &gpu, std::span<const Operand> on_host);

  std::list<cuda::DeviceBuffer> buffers;
  std::vector<Operand> operands;
};

/// Calls `plan` as an engine would: through the C API, with its workspace already there.
measure::Contender contender_for(const Plan &plan, std::span<const int64_t> extents,
                                 std::span<const Operand> operands, const std::byte *src,
                                 std::byte *dst, const cuda::Device *gpu = nullptr);

/// A rearrangement is checked against the request. Anything else must give the same bits on every
/// tier.
void check_outputs(const core::Request &request, std::span<const int64_t> extents,
                   const measure::Buffers &buffers, std::span<const measure::Contender> tiers,
                   bool in_place);

} // namespace reaxis::cli

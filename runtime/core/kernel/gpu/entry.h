// How to launch the PTX of a Schedule, which has an entry for itself and one for any fallback.
//
// An entry takes the source, the destination, the value of each symbol, the real and the imaginary
// part of each factor, and the operands. Each buffer is MLIR's five values for a memref, of which
// only the second is read: its lowest address. An operand must be aligned to its elements.

#pragma once

#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/kernel/target.h"

namespace reaxis::core::gpu {

inline constexpr size_t values_per_buffer = 5;
/// The function from which the JIT makes its entries.
inline constexpr std::string_view jit_function = "kernel";

std::string entry_name(std::string_view function, size_t index);

/// A module with nothing in it, for every GPU.
std::string empty_ptx();
inline constexpr const char *data_name = "data";
/// What adds an array of that name to a module.
std::string data_as_ptx(std::span<const std::byte> bytes);

struct Entry {
  struct Multiple {
    Size size;
    int64_t divisor;
    bool operator==(const Multiple &) const = default;
  };

  int64_t threads;
  Box tile;            ///< A block moves one, and the last loop counts fastest.
  Alignment alignment; ///< What its accesses need, which may be less than the Target has.
  std::vector<Multiple> conditions;
};

/// In the order in which a call tries them. The last has no conditions.
std::vector<Entry> list_entries(const Problem &problem, const Schedule &schedule,
                                const Alignment &alignment);

} // namespace reaxis::core::gpu

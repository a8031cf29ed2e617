// Where the compiler and the runtime meet: what is asked for, what comes back, and how it is
// called.

#pragma once

#include "runtime/core/kernel/problem.h"
#include "runtime/core/kernel/target.h"

#include <cstddef>

namespace reaxis::core {

/// Rises with any change to KernelParams, KernelFunction or the layout of an image.
inline constexpr uint32_t kernel_abi_version = 3;

struct KernelParams {
  const int64_t *extents; ///< The value of each symbol. Unread if the Problem has none.
  const double *factors;  ///< Epilogue::factor_count() pairs of real and imaginary part.
  /// 0 for the Kernel's schedule, 1 for its first alternative, and so on. Each has tasks of its
  /// own. Unread if it has no alternatives.
  int64_t choice = 0;
  const void *const *operands = nullptr; ///< The lowest address of each, at any alignment.
};

/// Runs those of the tasks `[first_task, end_task)` that exist, and returns how many the kernel has
/// for these extents: an empty range only asks, and `[0, all_tasks)` runs everything. Tasks write
/// disjoint bytes. `src` and `dst` are the lowest address that the Problem touches on each side, at
/// any alignment.
using KernelFunction = int64_t (*)(const void *src, void *dst, const KernelParams *params,
                                   int64_t first_task, int64_t end_task);

inline constexpr int64_t all_tasks = INT64_MAX;
/// Several ranges for each thread, so that one which starts late or runs slowly holds up little.
inline constexpr int64_t shares_per_thread = 4;

inline constexpr size_t max_alternatives = 15;
/// In a call that reads and writes less, reading the clock would be a part of the time.
inline constexpr int64_t least_raced_traffic_bytes = 64 << 10;

enum class BackendId { automatic, mlir, halide, generic };

/// The first is the default.
inline constexpr BackendId compiling_backends[] = {BackendId::mlir, BackendId::halide};

/// Takes `auto`, `mlir`, `halide` or `generic`.
BackendId parse_backend(std::string_view name);
std::string to_string(BackendId backend);

/// All that decides a Kernel's code, given one build of the compiler.
struct KernelSpec {
  Problem problem;
  Target target;
  BackendId backend = BackendId::automatic;
  std::string schedule; ///< Schedule text, or empty to leave it to the planner.
  bool operator==(const KernelSpec &) const = default;
};

/// Which of the planner's schedules a Kernel holds. Each takes about twice as long to compile as
/// the one before.
enum class Scope {
  draft, ///< Only what the guess falls back on last, which serves every call.
  guess,
  all,
};

/// Import-free machine code that runs from any page-aligned address, or for a GPU the text of PTX.
struct Kernel {
  BackendId backend = BackendId::mlir; ///< The one that made it.
  std::string schedule;                ///< The text of the Schedule that it follows.
  std::vector<std::byte> image;
  uint64_t entry_offset = 0; ///< Of a KernelFunction in `image`.
  uint64_t stack_bytes = 0;  ///< At least as many as a call takes.
  /// More schedules that the same code follows, if a call chooses them.
  std::vector<std::string> alternatives;
  Scope scope = Scope::all; ///< The widest that it satisfies.

  const std::string &schedule_of(size_t choice) const {
    return choice == 0 ? schedule : alternatives.at(choice - 1);
  }
};

} // namespace reaxis::core

#include "runtime/core/kernel/gpu/entry.h"

#include "runtime/core/kernel/gpu/sweep.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <numeric>

namespace reaxis::core::gpu {

std::string entry_name(std::string_view function, size_t index) {
  return concat(function, '_', index);
}

std::string empty_ptx() {
  return concat(".version 8.1\n.target sm_", gpu_levels[0], "\n.address_size 64\n");
}

std::string data_as_ptx(std::span<const std::byte> bytes) {
  return concat(".visible .global .align ", max_alignment_bytes, " .b8 ", data_name, '[',
                bytes.size(), "] = {",
                join(bytes, ",", [](std::byte byte) { return std::to_string(int(byte)); }), "};\n");
}

std::vector<Entry> list_entries(const Problem &problem, const Schedule &schedule,
                                const Alignment &alignment) {
  const std::vector<Sweep> sweeps = list_sweeps(problem, schedule, alignment);
  Entry entry{schedule.threads,
              schedule.tile,
              {sweeps.front().from().cell.widest_bytes(), sweeps.back().to().cell.widest_bytes()}};
  const auto require = [&](Size size, int64_t divisor) {
    const Entry::Multiple condition{size, divisor};
    if (!size.is_constant() && size.factor % divisor != 0 &&
        std::ranges::count(entry.conditions, condition) == 0)
      entry.conditions.push_back(condition);
  };
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    require(problem.loops[loop].extent,
            std::lcm(schedule.cell(Side::src)[loop], schedule.cell(Side::dst)[loop]));
  for (const Loop &loop : problem.all_loops()) {
    require(loop.src_stride_bytes, entry.alignment.src_bytes);
    require(loop.dst_stride_bytes, entry.alignment.dst_bytes);
  }

  std::vector<Entry> entries;
  if (schedule.is_conditional())
    entries = list_entries(problem, schedule.otherwise.front(), alignment);
  entries.insert(entries.begin(), std::move(entry));
  return entries;
}

} // namespace reaxis::core::gpu

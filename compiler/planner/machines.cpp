// The machines that have been measured. benchmarks/fit prints a row for the one that it runs on.

#include "compiler/planner/machine_model.h"

#include <algorithm>

namespace reaxis::compiler {

namespace {

// clang-format off
/// The first serves every machine that has no row of its own.
constexpr MachineRow machines[] = {
    // Set by hand, from timings on a Zen 3 and a Zen 5.
    {"AMD Zen", core::Architecture::x86_64, 0, 0, 0.42, {
        /* l2, rows */                "modelled wide",
        /* l2, channels */            "modelled long long/2",
        /* l2, lined */               "modelled square long/2 square/3",
        /* l2, lined, crowded */      "square modelled square/2 square/3",
        /* l2, ragged */              "square modelled square/2 square/3",
        /* l2, ragged, crowded */     "square square/2 square/3 gather",
        /* l2, accumulating */        "modelled square square/2",
        /* near, rows */              "modelled wide long long-both",
        /* near, channels */          "modelled long long/2 long-both",
        /* near, lined */             "modelled square short-ahead square/2 square-both",
        /* near, lined, crowded */    "square square/2 short-ahead stream-square streamed",
        /* near, ragged */            "square modelled short-ahead square/2 square-both",
        /* near, ragged, crowded */   "square square/2 short-ahead gather",
        /* near, accumulating */      "modelled square square-both",
        /* far, rows */               "modelled long long-both stream-long streamed",
        /* far, channels */           "modelled long long-both stream-long streamed",
        /* far, lined */              "modelled square short-ahead streamed stream-square",
        /* far, lined, crowded */     "stream-square square streamed stream-128-near short-ahead",
        /* far, ragged */             "modelled square short-ahead square-both staged",
        /* far, ragged, crowded */    "square short-ahead gather square-both staged",
        /* far, accumulating */       "modelled square square-both band-both",
        /* memory, rows */            "modelled staged stream-long stream-2k-near stream-128",
        /* memory, channels */        "modelled staged stream-long stream-2k-near",
        /* memory, lined */           "modelled staged stream-128-far stream-128-near stream-64",
        /* memory, lined, crowded */  "modelled staged stream-128-near stream-256-far stream-gather",
        /* memory, ragged */          "modelled stage-512-far stage-128-far",
        /* memory, ragged, crowded */ "modelled stage-gather stage-512-far stage-128-far",
        /* memory, accumulating */    "modelled band-both large-both square-both"}},
};
// clang-format on

} // namespace

MachineModel model_for(const core::Target &target) {
  const auto *row = std::ranges::find_if(machines, [&](const MachineRow &row) {
    return row.architecture == target.architecture && row.l1_bytes == target.caches.l1_bytes &&
           row.l2_bytes == target.caches.l2_bytes;
  });
  if (row == std::end(machines))
    row = std::begin(machines);
  MachineModel model{.target = target, .rows = {row}, .cacheable_share = row->cacheable_share};
  for (const MachineRow &other : machines)
    if (&other != row)
      model.rows.push_back(&other);
  return model;
}

} // namespace reaxis::compiler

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
    {"Intel Ice Lake", core::Architecture::x86_64, 49152, 1310720, 0.036, {
        /* l2, rows */                "long stage-2k-near stream-2k-near long-both",
        /* l2, channels */            "long stage-512-near square-both/3 long-both stream-2k-near",
        /* l2, lined */               "square stream-square cached/3 short-ahead long",
        /* l2, lined, crowded */      "cached stream-square square long/3 long",
        /* l2, ragged */              "short-ahead square-both long wide square/3 long-both/3",
        /* l2, ragged, crowded */     "short-ahead/3 square/3 square-both modelled long-ahead long",
        /* l2, accumulating */        "long square/3 square-both wide large-both",
        /* near, rows */              "stream-2k-near long-ahead large-both long-both stream-long streamed",
        /* near, channels */          "stream-2k-near square-both long-ahead wide band-both staged long",
        /* near, lined */             "stream-square square-both/2 cached/2 streamed stream-128 stream-long",
        /* near, lined, crowded */    "stream-128 square-both/2 stream-square/2 stream-64 stream-128-near",
        /* near, ragged */            "square-both/2 short-ahead staged long-ahead/3 long-ahead wide-ahead/3",
        /* near, ragged, crowded */   "short-ahead staged/2 long-ahead/2 square/2 wide-ahead",
        /* near, accumulating */      "square-both/3 long band-both square",
        /* far, rows */               "stream-square/2 stage-512-near long-both staged long-ahead stage-512-far",
        /* far, channels */           "stream-square stage-2k-near square-both staged",
        /* far, lined */              "stream-square staged square-both",
        /* far, lined, crowded */     "stream-square staged/2 stream-128 stream-64 cached/3 stream-128-near",
        /* far, ragged */             "stage-128-far square-both/3 stage-512-near short-ahead/2 long-both/2",
        /* far, ragged, crowded */    "staged/2 short-ahead/3 cached/3 stage-128-far stage-512-near",
        /* far, accumulating */       "square-both/2 band-both/3 long/3 large-both square cached/2",
        /* memory, rows */            "stream-gather staged stream-128-near stage-2k-near stream-128-far stream-long stream-2k-near",
        /* memory, channels */        "stream-square staged stage-512-near stage-512-far streamed/2",
        /* memory, lined */           "stream-128-far staged stream-128-near streamed stream-64",
        /* memory, lined, crowded */  "stream-128-far stage-128-far stream-64 stream-128-near stream-128",
        /* memory, ragged */          "stage-128-far modelled",
        /* memory, ragged, crowded */ "staged/2 stage-128-far stage-128-far/2",
        /* memory, accumulating */    "band-both/3 large-both/3 gather/2 long-ahead/3"}},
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

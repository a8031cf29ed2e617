// The machines that have been measured. benchmarks/fit prints a row for the one that it runs on.

#include "compiler/planner/machine_model.h"

namespace reaxis::compiler {

namespace {

// clang-format off
/// By rising L2. A machine with no row of its own starts from the last whose L2 it has room for, or
/// else from the first: a large private cache goes with a distant shared one.
constexpr MachineRow machines[] = {
    {"AMD Zen 3", core::Architecture::x86_64, 32768, 524288, 0.43, {
        /* l2, rows */                "long wide/2 stream-long/2 wide-ahead stream-2k-near/2",
        /* l2, channels */            "long stream-square long-both stream-2k-near/2",
        /* l2, lined */               "square across-square across wide long",
        /* l2, lined, crowded */      "long square/4 gather-plain square wide/3 long/4",
        /* l2, ragged */              "wide square long-both across-square square-both",
        /* l2, ragged, crowded */     "across-square/2 square/4 square-both/3 gather-plain/2 cached/3 small/2 square-both/2",
        /* l2, accumulating */        "long across-square long-both square/3 square-both wide long/3",
        /* near, rows */              "cached staged wide/2 stream-long long wide",
        /* near, channels */          "cached staged wide/2 stage-2k-near across-square",
        /* near, lined */             "across-square stream-128-near/2 across stream-2k-near/2 wide square-both staged/2 modelled",
        /* near, lined, crowded */    "cached across/2 stream-128 gather-plain square-both across-square stream-64",
        /* near, ragged */            "across-square staged/2 wide gather-plain square-both modelled stage-2k-near",
        /* near, ragged, crowded */   "square across-square/3 staged gather/2 small square-both/3",
        /* near, accumulating */      "long modelled long-both long/2 square square-both",
        /* far, rows */               "long staged/2 modelled stream-2k-near long-both wide square",
        /* far, channels */           "square wide modelled long-both stream-square across-square long stream-gather",
        /* far, lined */              "across stream-256-far/2 wide across-square square-both stream-128-far/2 stream-128-near/2 stream-2k-near/2",
        /* far, lined, crowded */     "staged across/2 stream-square gather across-square/2 wide/2",
        /* far, ragged */             "across-square/2 staged wide across-square long-both modelled",
        /* far, ragged, crowded */    "across-square/2 staged/2 square/5 gather wide/2 gather-plain square-both/2",
        /* far, accumulating */       "square-both gather/3 wide large-both across-square long-both wide-ahead long",
        /* memory, rows */            "stream-2k-near/2 stage-2k-near stage-512 streamed/2 long stream-long/2 wide",
        /* memory, channels */        "streamed stage-2k-near wide staged stream-2k-near across-square stage-2k-near/2",
        /* memory, lined */           "modelled staged/3 stream-128-far/2 stream-2k-near/2 stream-64 stream-128-far streamed/2 stream-2k-near",
        /* memory, lined, crowded */  "staged stream-128-far staged/3 stage-512/3 stage-512-near/3",
        /* memory, ragged */          "staged square-both across-square staged/2 cached",
        /* memory, ragged, crowded */ "staged/3 stage-256 staged/2",
        /* memory, accumulating */    "large-both square-both/3 gather/5 long-both long-ahead strip-ahead/3 long-both/3 strip-ahead"}},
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
  const MachineRow *row = std::begin(machines);
  bool is_measured = false;
  for (const MachineRow &next : machines) {
    if (is_measured || next.architecture != target.architecture ||
        next.l2_bytes > target.caches.l2_bytes)
      continue;
    row = &next;
    is_measured =
        next.l1_bytes == target.caches.l1_bytes && next.l2_bytes == target.caches.l2_bytes;
  }
  MachineModel model{.target = target,
                     .rows = {row},
                     .is_measured = is_measured,
                     .cacheable_share = row->cacheable_share};
  for (const MachineRow &other : machines)
    if (&other != row)
      model.rows.push_back(&other);
  return model;
}

} // namespace reaxis::compiler

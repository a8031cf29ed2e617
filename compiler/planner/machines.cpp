// The machines that have been measured. benchmarks/fit prints a row for the one that it runs on.

#include "compiler/planner/machine_model.h"

namespace reaxis::compiler {

namespace {

// clang-format off
/// By rising L2. A machine with no row of its own starts from the last whose L2 it has room for, or
/// else from the first: a large private cache goes with a distant shared one.
constexpr MachineRow machines[] = {
    {"AMD Zen 3", core::Architecture::x86_64, 32768, 524288, 0.5, {
        /* l2, rows */                "long wide stream-long stream-2k-near",
        /* l2, channels */            "long stream-2k-near/2 long-both",
        /* l2, lined */               "square wide long stream-square",
        /* l2, lined, crowded */      "square gather-plain/2 square/2 wide/3 long",
        /* l2, ragged */              "square cached/2 long-both wide-both/2 long wide/2",
        /* l2, ragged, crowded */     "across-square/2 gather-plain/2 square-both square/4 small/2 modelled",
        /* l2, accumulating */        "square long-both wide/2 long across-square/2",
        /* near, rows */              "long staged/2 wide/3 stream-long square stream-2k-near strip-ahead",
        /* near, channels */          "long staged square stage-2k-near small",
        /* near, lined */             "across-square stream-128-near across stream-2k-near wide stream-256-far stream-long",
        /* near, lined, crowded */    "across-square across/2 gather-plain/2 staged wide-both across-square/2",
        /* near, ragged */            "across-square/2 stage-2k-near/2 wide/2 gather-plain wide-both/2 large-both square across-square",
        /* near, ragged, crowded */   "square gather-plain/4 staged small/3 large-both/3 small square/4",
        /* near, accumulating */      "long ribbon-both cached/3 long-both small wide-both/3 square-both/3",
        /* far, rows */               "long staged stream-2k-near/2 wide modelled stage-2k-near",
        /* far, channels */           "long staged square stream-long large-both",
        /* far, lined */              "across-square stream-256-far/2 across stream-128-far/2 wide across/2 stream-2k-near/2",
        /* far, lined, crowded */     "staged across-square/2 gather stream-square across/2 gather-plain",
        /* far, ragged */             "across-square staged wide across-square/5 across cached/5",
        /* far, ragged, crowded */    "across-square staged/3 square/5 gather wide-both small/5 wide ribbon-both/5",
        /* far, accumulating */       "square ribbon-both/3 wide/4 gather-plain/3 long-both small/3 wide-ahead across-square/4",
        /* memory, rows */            "stream-2k-near staged long stage-2k-near stream-128-far modelled",
        /* memory, channels */        "stream-2k-near stage-2k-near wide strip-ahead square modelled long",
        /* memory, lined */           "modelled staged stream-64 stream-128-far wide/4 stream-2k-near stream-2k-near/2 stream-128-far/2",
        /* memory, lined, crowded */  "staged/2 staged stream-128-far stream-long stage-256",
        /* memory, ragged */          "staged square-both/2 staged/2 across-square/2 wide-both/2 wide/2",
        /* memory, ragged, crowded */ "stage-256/2 modelled square stage-256-thin/2",
        /* memory, accumulating */    "large-both wide-both/3 gather/5 long-both square-ahead wide/3 ribbon-both/4 long-both/4"}},
    // Zen 4 has the same private caches, and gains far more from streaming.
    {"Intel Skylake-SP", core::Architecture::x86_64, 32768, 1048576, 0.29, {
        /* l2, rows */                "cached long long-both square-both wide",
        /* l2, channels */            "long thin-long long-both thin/2 large-both square",
        /* l2, lined */               "cached square-both square wide/2 long wide-both/2 long-both",
        /* l2, lined, crowded */      "across-square square/2 wide-both/2 square/4 long/2 modelled square-both",
        /* l2, ragged */              "thin thin-long cached square thin/2 square/3 long",
        /* l2, ragged, crowded */     "long modelled square-both/2 cached/2 strip-ahead square-both wide",
        /* l2, accumulating */        "long square/3 square-both modelled long-both/3 long/3 long-both",
        /* near, rows */              "long long-both large-both strip-ahead",
        /* near, channels */          "long large-both thin square-ahead square long-both",
        /* near, lined */             "wide square-both streamed square-both/5 square long-ahead cached/5 wide-both",
        /* near, lined, crowded */    "square stream-128-near across-square/2 large-both stream-64 stream-128-far modelled square-both",
        /* near, ragged */            "thin wide large-both square thin-both wide-both modelled",
        /* near, ragged, crowded */   "long wide-both/2 wide/2 square-both/2 cached/2 wide-ahead square-ahead across/2",
        /* near, accumulating */      "cached square-both wide wide-both cached/2 wide/2 square-both/2 ribbon-both/3",
        /* far, rows */               "large-both long long-both long-both/5 ribbon-both long/5 band-both",
        /* far, channels */           "square-both wide long-both/2 square long-both/5 large-both square-ahead long",
        /* far, lined */              "cached stream-64 long-both square-both long stream-128-far stream-128",
        /* far, lined, crowded */     "stream-128-far square-both wide wide-both short-ahead/2 band-both/2 stage-128-far/3 square/2",
        /* far, ragged */             "square-both stage-256-thin large-both long wide-both band-both/2 ribbon-both/2 large-both/2",
        /* far, ragged, crowded */    "large-both long-both/5 stage-256-thin/2 square wide-both large-both/5 long-both across-square",
        /* far, accumulating */       "square-both wide-both wide square-both/2 square-both/5 cached/2 across ribbon-both/2",
        /* memory, rows */            "large-both long-both ribbon-both stream-2k-near/2 long-both/5 long-ahead",
        /* memory, channels */        "stream-square/2 large-both long-both large-both/2 strip-ahead ribbon-both/2",
        /* memory, lined */           "stream-128-far staged ribbon-both stream-128-far/2 large-both long-both stream-128/2",
        /* memory, lined, crowded */  "stream-128-far staged large-both/3 stream-128-near ribbon-both/3 streamed stream-64",
        /* memory, ragged */          "stage-256-thin ribbon-both large-both stage-128-far band-both",
        /* memory, ragged, crowded */ "stage-256/3 modelled stage-128-wide/3",
        /* memory, accumulating */    "ribbon-both square-both large-both wide-both"},
        1441792},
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
  const auto serves = [&](const MachineRow &candidate) {
    const auto [l1_bytes, l2_bytes, l3_bytes] = target.caches;
    return candidate.l3_slice_bytes == 0 ||
           (candidate.l1_bytes == l1_bytes && candidate.l2_bytes == l2_bytes && l3_bytes > 0 &&
            l3_bytes % candidate.l3_slice_bytes == 0);
  };
  const MachineRow *row = std::begin(machines);
  bool is_measured = false;
  for (const MachineRow &next : machines) {
    if (is_measured || !serves(next) || next.architecture != target.architecture ||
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
    if (&other != row && serves(other))
      model.rows.push_back(&other);
  return model;
}

} // namespace reaxis::compiler

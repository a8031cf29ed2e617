// The test driver is a `libcuda.so.1` that interprets PTX on the CPU. It shares no code with the
// product, and fails on all that a GPU might punish:
//
// - an instruction that it does not know, or one that may round otherwise than IEEE 754 says;
// - an access that is misaligned, or outside an allocation of the current device;
// - shared memory that is read unwritten, or that two threads touch between barriers;
// - a call with no current context, after a fork, or that would break the capture of a graph.
//
// It has two devices, sm_90 and sm_75, whose addresses the host cannot follow. Work waits in its
// stream until something waits for it. It cannot show speed.
//
// Only it has these functions, which a test finds with `dlsym`.

#pragma once

#include <cstdint>

extern "C" {

struct TestDriverCounts {
  uint64_t launches, modules, allocations; ///< So far, now and now.
  /// Each warp's loads are taken together, and so are its stores.
  uint64_t useful_bytes, sector_bytes;
  /// An access is as many lanes of one instruction as a pass could serve.
  uint64_t shared_accesses, shared_passes;
};

/// Takes the counts of accesses, and starts them again.
void test_driver_counts(TestDriverCounts *counts);
/// From now on a launch runs at most so many of its blocks, chosen evenly, and counts their
/// accesses. 0 runs all and counts none.
void test_driver_sample(uint64_t blocks);
/// Kernels may touch only these bytes of the allocation that holds them.
void test_driver_restrict(uint64_t address, uint64_t bytes);
/// What broke a rule first, or an empty text. It makes the devices usable again.
const char *test_driver_take_fault();
/// The next module is refused, as if its PTX were wrong.
void test_driver_refuse_module();
}

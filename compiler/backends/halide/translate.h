// From a Problem and a Schedule to a Halide pipeline that moves one block.
//
// Halide counts in 32 bits, so the loop over blocks is not its job: the entry point (entry.h) finds
// each block with 64-bit offsets, and hands Halide the part of it that whole tiles can cover.

#pragma once

#include "compiler/backends/halide/interface/pipelines.h"
#include "runtime/core/kernel/schedule.h"

namespace reaxis::compiler::halide {

/// The most units that a block may span on either side, and that a prefetch may look ahead. Their
/// sum fits in 32 bits.
inline constexpr int64_t max_span_units = (int64_t{1} << 30) - 1;

/// The variable that stands for a loop of the Problem.
std::string loop_var(size_t loop);
/// The variable of a last dimension of extent 1, whose stride leads to the block to prefetch.
inline constexpr std::string_view next_var = "next";

/// The loops along which a block can take more than one step, outermost first.
std::vector<size_t> block_loops(const core::Problem &problem, const core::Schedule &schedule);

/// Leaves aside what `schedule` does otherwise.
Pipeline translate(const core::Problem &problem, const core::Schedule &schedule, std::string name);

/// Why the Halide back end cannot follow `schedule`, which is free of flaws, if it cannot.
std::optional<std::string> find_objection(const core::Schedule &schedule,
                                          const core::Problem &problem, const core::Target &target);

/// Throws the Fault::input that reports an objection.
[[noreturn]] void decline(std::string_view objection);

} // namespace reaxis::compiler::halide

// The MLIR back end. It runs the passes that `reaxis-opt` offers, on the text that `explain`
// prints.

#pragma once

#include "compiler/backends/backend.h"

namespace reaxis::compiler {

extern const Backend mlir_backend;

/// A module whose function `@kernel` is one scheduled `reaxis.copy`:
///
///     func.func @kernel(%src: memref<?xi8>, %dst: memref<?xi8>, %extents: memref<?xindex>,
///                       %factors: memref<?xf64>, %first_task: index, %end_task: index) -> index
///
/// With several schedules it also takes `%choice: index`, last.
std::string write_mlir_kernel(const core::Problem &problem, const core::Target &target,
                              Schedules schedules);

/// The function, in the LLVM dialect, that gives a lowered `@kernel` the kernel ABI.
std::string write_mlir_entry(bool takes_choice, size_t operand_count);

/// Lowers such a module, from any level at or below that, to LLVM IR that is not yet optimised.
OwnedModule lower_mlir(std::string_view text, StepTimer &timer);

} // namespace reaxis::compiler

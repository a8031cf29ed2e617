// The parts of the module that links Halide.

#pragma once

#include "compiler/backends/halide/interface/pipelines.h"

#include <Halide.h>

namespace reaxis::compiler::halide {

/// One element as unsigned integers of one width, least significant first.
using Units = std::vector<Halide::Expr>;

struct Operands {
  Units source;
  Units previous;                    ///< Of the destination, if the epilogue accumulates.
  std::vector<Halide::Expr> factors; ///< The real and the imaginary part of each, as doubles.
};

/// The result of `epilogue` in units of `unit_bytes`, to the bit if `target` has StrictFloat.
Units apply_epilogue(const core::Epilogue &epilogue, const Operands &operands, int64_t unit_bytes,
                     const Halide::Target &target);

/// Selects instructions for the interleaves in a lowered statement. See zip.cpp.
Halide::Internal::Stmt zip_within_lanes(const Halide::Internal::Stmt &statement,
                                        int64_t vector_bytes);

/// C++ statements that build `value` with Halide's operators and assign it to `place`.
std::string write_assignment(const std::string &place, const Halide::Expr &value);

} // namespace reaxis::compiler::halide

// All that passes between the compiler library and the module that links Halide: a PipelineSet goes
// in, and bitcode or text comes back. Neither side sees the other's LLVM.

#pragma once

#include "runtime/core/kernel/epilogue.h"
#include "runtime/core/kernel/target.h"

#include <optional>

namespace reaxis::compiler::halide {

/// An extent or a stride of a Halide buffer, counted in units.
struct Measure {
  std::optional<int64_t> constant; ///< Absent if it is read from the buffer's descriptor.
  int64_t multiple = 1;            ///< What is known to divide it then.
};

struct Dimension {
  std::string var;
  Measure extent;
  Measure stride;           ///< Positive, as Halide's prefetches need it.
  bool is_reversed = false; ///< Whether `var` counts from the far end.
};

/// Halide has no element wider than 8 bytes, and no stride that is not whole elements. So a buffer
/// holds unsigned units, and an element of several has a first dimension of `part_var` for them.
struct Buffer {
  int64_t unit_bytes = 1;
  int64_t parts = 1;
  std::vector<Dimension> dimensions;
  bool starts_on_line = false;
};

inline constexpr std::string_view part_var = "part";
/// As the place to compute something, Halide's `Var::outermost()`.
inline constexpr std::string_view outermost_var = "outermost";

/// The Funcs of a pipeline, each defined over the variables of a buffer's dimensions:
///
///     input = src, with its flips      and `turned` is `input.in()`
///     previous = old                   if it accumulates; `old` is the destination once more
///     dst = epilogue(input, previous)
enum class Func { input, turned, previous, dst };

/// One call of a scheduling method, whose variables are `vars`.
struct Directive {
  enum class Kind {
    split_round_up, ///< With `amount` as the factor, and the TailStrategy of that name.
    split_shift_inwards,
    split_guard_with_if,
    fuse,
    reorder,
    reorder_storage,
    bound_extent, ///< To `amount`.
    compute_at,   ///< At a loop of `dst`.
    vectorize,
    unroll,
    prefetch_src, ///< At the first variable, what the next step of the second will touch.
    prefetch_dst,
  };

  Func func;
  Kind kind;
  std::vector<std::string> vars;
  int64_t amount = 0;
};

/// Compiles to `int name(src, [old,] [double factors...,] dst)`, with each buffer passed as a
/// `halide_buffer_t *` and each factor as its real and imaginary part.
struct Pipeline {
  std::string name;
  Buffer src;
  Buffer dst;
  std::optional<core::Epilogue> epilogue;
  std::vector<Directive> directives;
  bool takes_old = false; ///< To accumulate, or to prefetch the destination.

  bool accumulates() const { return epilogue && epilogue->accumulate; }
};

/// Of the parameter `index`, among the factors' parts.
inline std::string factor_name(int index) {
  return "factor" + std::to_string(index / 2) + (index % 2 == 0 ? "_re" : "_im");
}

struct PipelineSet {
  core::Target target;
  std::vector<Pipeline> pipelines;
};

/// What only Halide can say about a Pipeline.
struct PipelineText {
  std::string target;
  std::string definition;      ///< C++ statements that define `dst`.
  std::string last_directives; ///< Those that depend on the version of Halide, as C++.
  std::string statement;       ///< As Halide has lowered it.
};

/// What the module exports. Its functions throw core::Error, and may be called from any thread.
struct Module {
  /// One LLVM module with a function for each pipeline.
  std::string (*compile_to_bitcode)(const PipelineSet &);
  PipelineText (*describe)(const Pipeline &, const core::Target &);
};

inline constexpr const char *module_symbol = "reaxis_halide_module";

} // namespace reaxis::compiler::halide

// A Program is what carries a Request out: Problems that run in order, and the buffers between.

#pragma once

#include "runtime/core/kernel/problem.h"

#include <complex>

namespace reaxis::core {

struct Buffer {
  enum class Role { source, destination, workspace };

  Role role;
  Size bytes; ///< Of its elements, leaving out any gaps.
};

using BufferId = size_t; ///< A place in Program::buffers.

/// What a stage multiplies by, before the call's alpha and beta.
struct Factors {
  std::vector<std::complex<double>> values; ///< One for each scale in its epilogue.
  std::optional<size_t> alpha_index;        ///< The one that alpha multiplies.
};

/// One pass over memory.
struct Stage {
  Problem problem; ///< None of its extents is the constant 0.
  BufferId reads, writes;
  Factors factors;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Stage> stages;

  bool has_workspace() const {
    return std::ranges::count(buffers, Buffer::Role::workspace, &Buffer::role) > 0;
  }
  std::vector<Problem> problems() const {
    std::vector<Problem> all(stages.size());
    std::ranges::transform(stages, all.begin(), &Stage::problem);
    return all;
  }
};

/// What the kernel of one stage is called with.
template <typename Values>
struct Arguments {
  typename Values::Condition has_elements; ///< If not, the kernel must not be called.
  typename Values::Address src, dst;       ///< The lowest on each side.
  typename Values::FactorList factors;
};

/// Works out the arguments of a stage in the caller's kind of `values`: numbers, or LLVM's or
/// MLIR's values. Those say where each buffer lies, so each caller lays workspaces out in its own
/// way:
///
///     Condition are_positive(uint64_t symbols);
///     Address source(), destination(), workspace(BufferId);
///     FactorList factors(const Stage &);
template <typename Values>
Arguments<Values> bind(const Program &program, size_t index, Values &values) {
  const auto address = [&](BufferId id) -> typename Values::Address {
    switch (program.buffers[id].role) {
    case Buffer::Role::source:
      return values.source();
    case Buffer::Role::destination:
      return values.destination();
    case Buffer::Role::workspace:
      break;
    }
    return values.workspace(id);
  };
  const Stage &stage = program.stages[index];
  uint64_t symbols = 0;
  for (const Loop &loop : stage.problem.loops)
    symbols |= loop.extent.symbols;
  return {values.are_positive(symbols), address(stage.reads), address(stage.writes),
          values.factors(stage)};
}

} // namespace reaxis::core

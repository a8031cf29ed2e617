// A Program is what carries a Request out: Problems that run in order, and the buffers between.

#pragma once

#include "runtime/core/kernel/problem.h"
#include "runtime/core/kernel/target.h"
#include "runtime/core/support/formula.h"

#include <complex>

namespace reaxis::core {

struct Buffer {
  enum class Role { source, destination, workspace, constant, operand };

  Role role;
  Formula bytes;                   ///< Of a workspace.
  std::vector<std::byte> contents; ///< Of a constant.
  size_t operand = 0;              ///< Which of the Request's, if it is one.
};

using BufferId = size_t; ///< A place in Program::buffers.
/// Where `normalise` puts these.
inline constexpr BufferId source_buffer = 0, destination_buffer = 1;

inline constexpr size_t max_stages = 1024;

/// An address. In a tensor it counts from the element whose indices are all 0.
struct Place {
  Place(BufferId buffer, Formula offset = {}) : buffer(buffer), offset(std::move(offset)) {}

  BufferId buffer;
  Formula offset;
};

/// The numbers that a stage's arithmetic takes, before the call's alpha and beta.
struct Factors {
  std::vector<std::complex<double>> values; ///< One for each factor of its epilogue.
  std::optional<size_t> alpha_index;        ///< The one that alpha multiplies.
  bool takes_beta = true;                   ///< If not, it accumulates with a beta of 1.
};

/// One pass over some memory. Its Formulas are in the symbols of the Request, followed by one for
/// each stride that the call gives.
struct Stage {
  Problem problem;     ///< None of its extents is the constant 0.
  Place reads, writes; ///< The lowest byte on each side, as for the operands.
  Factors factors;
  std::vector<Formula> guards; ///< It runs only if all are positive, and then has elements.
  /// The value of each symbol of `problem`. Empty if those are the Program's own.
  std::vector<Formula> extents;
  std::vector<Place> operands;
  /// Whether it writes zeros that stand for no gradient at all, so that a call which adds with a
  /// beta of 1 passes over it.
  bool is_blank = false;
};

/// Without a workspace, its stages write disjoint bytes and may run in any order.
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

/// That of a stage whose tensors are aligned to 16 bytes.
Alignment usual_alignment(const Stage &stage);

/// Adds the constant buffers to `bytes`, each aligned for a GPU. Returns where each buffer starts.
std::vector<size_t> pack_constants(const Program &program, std::vector<std::byte> &bytes);

/// What the kernel of one stage is called with.
template <typename Values>
struct Arguments {
  typename Values::Condition has_elements; ///< If not, the kernel must not be called.
  typename Values::Address src, dst;       ///< The lowest on each side.
  typename Values::ExtentList extents;
  typename Values::FactorList factors;
  typename Values::AddressList operands;
};

/// Works out the arguments of a stage in the caller's kind of `values`: numbers, or LLVM's or
/// MLIR's values. Those say where each buffer lies, so each caller lays workspaces out in its own
/// way:
///
///     Condition are_positive(std::span<const Formula>);
///     Address source(), destination(), workspace(BufferId), constant(BufferId), operand(size_t);
///     Address advance(Address, const Formula &bytes);
///     ExtentList extents(const Stage &);
///     FactorList factors(const Stage &);
///     AddressList addresses(std::span<const Place>, a function from Place to Address);
template <typename Values>
Arguments<Values> bind(const Program &program, size_t index, Values &values) {
  const auto start_of = [&](BufferId id) -> typename Values::Address {
    switch (program.buffers[id].role) {
    case Buffer::Role::source:
      return values.source();
    case Buffer::Role::destination:
      return values.destination();
    case Buffer::Role::constant:
      return values.constant(id);
    case Buffer::Role::operand:
      return values.operand(program.buffers[id].operand);
    case Buffer::Role::workspace:
      break;
    }
    return values.workspace(id);
  };
  const auto address = [&](const Place &place) {
    return values.advance(start_of(place.buffer), place.offset);
  };
  const Stage &stage = program.stages[index];
  return {values.are_positive(stage.guards),
          address(stage.reads),
          address(stage.writes),
          values.extents(stage),
          values.factors(stage),
          values.addresses(stage.operands, address)};
}

} // namespace reaxis::core

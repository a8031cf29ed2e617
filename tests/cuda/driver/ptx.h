// PTX, parsed so that one step runs an instruction on all the lanes of a warp.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace reaxis::test::gpu {

/// A breach of a rule.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

inline constexpr int lane_count = 32;
/// A register. The bits above those of its type mean nothing.
using Lanes = std::array<uint64_t, lane_count>;

struct Type {
  char kind = 'b'; ///< 'b', 'u', 's' or 'f'.
  int bits = 0;    ///< A predicate has 1.
  bool is_pair = false;

  uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }
  /// The number in `value`, with its sign if it has one.
  uint64_t extend(uint64_t value) const {
    return kind == 's' ? uint64_t(int64_t(value << (64 - bits)) >> (64 - bits)) : value & mask();
  }
};

struct Instruction;
/// Computes every lane of `result`.
using Operation = void (*)(const Instruction &, const Lanes *registers, Lanes &result);

struct Instruction {
  enum class Kind { compute, pack, unpack, load, store, branch, barrier, exit };
  enum class Space { global, shared, parameter };

  Kind kind = Kind::compute;
  Operation operation = nullptr;
  Type type, source_type; ///< Only a conversion has two.
  int variant = 0;        ///< For the operation to read.
  std::vector<int> results;
  std::array<int, 4> sources{};
  int guard = -1;
  bool guard_is_negated = false;
  Space space = Space::global;
  int address = 0;    ///< A register.
  int64_t offset = 0; ///< From that address, or the instruction that a branch goes to.
  int64_t next = 0;   ///< The instruction that follows it in the text.
  size_t source_count = 0;
  std::string text;
};

/// Gives an instruction that computes its `operation` and `variant`. `words` are those of its
/// mnemonic, but for the types. Throws if it is unknown.
void choose_operation(Instruction &instruction, const std::vector<std::string> &words);

struct Kernel {
  /// The first registers, which a block sets.
  enum { thread_register, block_register, discard_register, special_count };

  struct Parameter {
    size_t offset, bytes;
  };

  std::string name;
  std::vector<Parameter> parameters;
  size_t parameter_bytes = 0, shared_bytes = 0, most_threads = 1024;
  std::vector<Instruction> instructions;
  int register_count = special_count;
  std::map<uint64_t, int> constants; ///< The register that holds each.
};

struct Program {
  int capability = 0;
  std::map<std::string, Kernel> kernels;
  std::map<std::string, std::vector<uint8_t>> globals;
};

Program parse_ptx(std::string_view text);

} // namespace reaxis::test::gpu

// Spares a compile the functions that are the same in every kernel.

#pragma once

#include "compiler/llvm/codegen.h"
#include "compiler/llvm/link.h"

namespace reaxis::compiler {

struct SharedCode {
  Library library;          ///< Valid while the thread lives.
  uint64_t stack_bytes = 0; ///< The frames of all its functions together.
};

/// Takes the functions with the attribute `reaxis-shared` out of a module that `optimise` has seen,
/// and gives their code. Each thread compiles one once for an ISA, so its name must imply its body.
SharedCode take_shared_code(llvm::Module &module, const core::Target &target);

} // namespace reaxis::compiler

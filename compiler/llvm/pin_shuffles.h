// Keeps x86 code generation from searching for a better network than the one it was given.
//
// At each shuffle it looks through all those that lead up to it, for a shorter way to the same
// result. A network has been through such a search, and on a large one this is most of the compile.

#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace reaxis::compiler {

/// Puts a barrier, which costs no instruction, between each shuffle and those that follow it.
void pin_shuffles(llvm::Module &module);

} // namespace reaxis::compiler

// From LLVM IR to machine code: the stage that all back ends share. Any thread may call these
// functions, each on a module of its own context.
//
//     optimise(module, target);
//     Image image = link_image(emit_object(module, target).bytes, "kernel");

#pragma once

#include "runtime/core/kernel/target.h"

#include <cstddef>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace reaxis::compiler {

struct Object {
  std::vector<std::byte> bytes;
  uint64_t stack_bytes = 0; ///< The frames of all its functions together.
};

/// Gives `module` the triple and data layout of `target`, and each function that it defines the
/// attributes of import-free code for that ISA. Then inlines `alwaysinline` functions, tidies up
/// and hoists. Loops keep their shape.
void optimise(llvm::Module &module, const core::Target &target);

/// Adds what an object needs to be linked into a program and leave it as it was: unwind tables, and
/// the protection of branches and returns that a linker turns off if one object lacks it. Comes
/// after `optimise`, and after the last function has been added.
void prepare_for_linking(llvm::Module &module, const core::Target &target);

/// A position-independent ELF object of a module that `optimise` has seen. Code generation rewrites
/// the IR, so a module is emitted only once.
Object emit_object(llvm::Module &module, const core::Target &target);

/// The same code as `emit_object` gives, as text.
std::string emit_assembly(llvm::Module &module, const core::Target &target);

} // namespace reaxis::compiler

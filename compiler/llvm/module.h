// An LLVM module that owns its context, for callers that include nothing of LLVM.

#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace reaxis::compiler {

class OwnedModule {
public:
  OwnedModule(std::unique_ptr<llvm::LLVMContext> context, std::unique_ptr<llvm::Module> module);
  OwnedModule(OwnedModule &&) noexcept;
  ~OwnedModule();

  llvm::Module &operator*() const { return *module_; }
  llvm::Module *operator->() const { return module_.get(); }

private:
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
};

/// Reads and verifies LLVM IR, as text or as bitcode.
OwnedModule parse_module(std::string_view text_or_bitcode);
std::string to_string(const llvm::Module &module);

/// Defines the function that `module` declares as `name` to be `source`'s function `source_name`,
/// and makes it private. `source` may have another context, and is of no use afterwards.
void define_from(llvm::Module &module, std::string_view name, llvm::Module &source,
                 std::string_view source_name);

} // namespace reaxis::compiler
